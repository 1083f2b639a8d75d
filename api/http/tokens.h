/* The bearer tokens that let a client in. Every function may run on any thread. */
#pragma once

#include "image/error.h"

/* The file has one token a line. Blank lines and lines that start with # are skipped. */
struct tokens *tokens_open(const char *path, struct error *error);
/* Reads the file again. On failure the old tokens stay. */
bool tokens_reload(struct tokens *tokens, struct error *error);
/* Compares in constant time. */
bool tokens_accept(struct tokens *tokens, const char *token);
void tokens_close(struct tokens *tokens);
