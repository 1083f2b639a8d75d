/* A file with one secret a line, which can be read again while other threads use the secrets. */
#pragma once

#include "image/error.h"

/* What kind of secret a file holds. */
struct secret_kind {
    const char *setting; /* That names the file. */
    const char *noun;
    const char *rule; /* What a line must be, for the error. */
    /* Returns one block from g_malloc(), or NULL if the line breaks the rule. */
    void *(*parse)(const char *line);
};

/* Blank lines and lines that start with # are skipped. There must be at least one secret. */
struct secrets *secrets_open(const struct secret_kind *kind, const char *path, struct error *error);
/* Reads the file again. On failure the old secrets stay. */
bool secrets_reload(struct secrets *secrets, struct error *error);
/* Accepts NULL. */
void secrets_close(struct secrets *secrets);

/* Whether any secret matches. All are tried, in order, so the time does not tell which one did. */
bool secrets_match(struct secrets *secrets, bool (*matches)(const void *secret, void *argument),
                   void *argument);
