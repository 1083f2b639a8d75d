/* What --help and --version print. */
#pragma once

#include <stdio.h>

void help_print(FILE *out);
void help_print_version(FILE *out);

/* Prints words in lines of up to 80 columns, each starting with `prefix`. */
void help_print_wrapped(FILE *out, const char *prefix, const char *text);
