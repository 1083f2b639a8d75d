/* Reads the small text files that an operator provides. */
#pragma once

#include "image/error.h"

/*
 * UTF-8 text with no byte order mark, with \n after each line, and with plain spaces for the
 * no-break ones that come from web pages. The caller frees it with g_free().
 */
char *text_file_read(const char *path, struct error *error);

/* Walks a text's lines, and cuts it up as it goes. Set `rest` and leave `number` zero. */
struct text_lines {
    char *rest;
    int number; /* Of the line last returned, from 1. */
};

/* The next line that is not blank or a # comment, without the spaces around it. NULL at the end. */
char *text_next_line(struct text_lines *lines);
