/* The installed fonts, which are the only files that a document's helper may read. */
#pragma once

#include "image/error.h"

/* Has fontconfig list them, once and for all. */
void fonts_list(void);

/* Holds for this process and its copies. Fails on a kernel without Landlock. */
bool fonts_forbid_other_files(struct error *error);
