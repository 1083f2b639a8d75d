/* The one table of settings. It drives the file, the environment, the options and the manuals. */
#pragma once

#include <stddef.h>

#include "api/http/server.h"
#include "api/url/site.h"

enum auth {
    AUTH_AUTO,
    AUTH_NONE
};

struct settings {
    const char *listen, *metrics_listen;
    const char *token_file, *tls_cert, *tls_key;
    int auth;      /* An `enum auth`. */
    int log_level; /* An `enum log_level`. */
    double drain_delay, drain_timeout;
    struct server_settings server; /* access_open() fills in what comes from the files above. */
    struct site_settings site;
    struct engine_settings engine;
    struct pool pool; /* Holds the strings. */
};

enum setting_type {
    SETTING_TEXT,        /* const char *, NULL for "none". */
    SETTING_WORD,        /* int: the index in `words`. */
    SETTING_INTEGER,     /* int */
    SETTING_COUNT,       /* uint64_t */
    SETTING_BYTES,       /* uint64_t, with a unit such as MiB. */
    SETTING_SECONDS,     /* double, with a unit such as ms. */
    SETTING_FORMATS,     /* unsigned: bit `1 << format` for each. */
    SETTING_FORMAT_LIST, /* struct format_list, of formats that are written. */
};

struct setting {
    const char *name; /* NULL ends the table. */
    enum setting_type type;
    size_t offset;        /* In `struct settings`. */
    const char *fallback; /* The default, as a user would type it. With "auto", that means 0. */
    double min, max;
    const char *const *words;
    const char *argument; /* Stands for the value in the help; NULL lets the type say. */
    const char *help;
    bool may_be_none; /* A text takes "none" though that is not its default. */
};

extern const struct setting setting_table[];

/* Gives every setting its default. */
bool settings_init(struct settings *settings, struct error *error);
void settings_free(struct settings *settings);

/* Takes a name from the file, the environment or an option, without `RASTERD_` or `--`. */
const struct setting *setting_named(const char *name, struct error *error);
bool setting_parse(const struct setting *setting, const char *text, struct settings *settings,
                   struct error *error);

/* Such as "--host-memory", and "SIZE" or "auto|gpu|cpu". The caller frees them with g_free(). */
char *setting_option(const struct setting *setting);
char *setting_argument(const struct setting *setting);
