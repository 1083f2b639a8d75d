/* Reads a source from source_root. */
#pragma once

#include "api/fetch/fetch.h"

/* Blocks for as long as the disk does. It does not call the fetch's `done`. */
bool folder_read(struct fetch *fetch);
