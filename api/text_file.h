/* Reads the small text files that an operator provides. */
#pragma once

#include "image/error.h"

/* UTF-8 text without its byte order mark. The caller frees it with g_free(). */
char *text_file_read(const char *path, struct error *error);
