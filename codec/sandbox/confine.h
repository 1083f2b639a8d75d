/* How the helper confines itself. */
#pragma once

#include "image/error.h"

/* Takes away files, the network, new processes and every other call that no coder needs. */
bool sandbox_enter(struct error *error);
