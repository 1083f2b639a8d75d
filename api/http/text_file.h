/* Reads the small text files that an operator provides. */
#pragma once

#include "image/error.h"

/*
 * UTF-8 text with no byte order mark, with \n after each line, and with plain spaces for the
 * no-break ones that come from web pages. The caller frees it with g_free().
 */
char *text_file_read(const char *path, struct error *error);
