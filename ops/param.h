/* A parameter's declaration drives its parsing, its checks, OpenAPI and the reference. */
#pragma once

#include "image/color.h"
#include "image/error.h"
#include "image/pool.h"

enum param_type {
    PARAM_INTEGER,
    PARAM_NUMBER,
    PARAM_BOOLEAN,
    PARAM_WORD,    /* One of `words`. */
    PARAM_COLOR,   /* rrggbb or rrggbbaa. */
    PARAM_TEXT,    /* UTF-8. */
    PARAM_NUMBERS, /* Separated by commas. */
};

struct param {
    const char *name; /* NULL ends a list of parameters. */
    enum param_type type;
    double min, max;          /* Of a number, of each in a list, or of a text's length in bytes. */
    int max_count;            /* Of a list. */
    const char *const *words; /* Ends with NULL. */
    const char *fallback;     /* The default, as a user would type it. */
    bool required;            /* With neither this nor a default, the value may be absent. */
    const char *help;
};

struct value {
    bool given; /* By the user, not by default. */
    union {
        int integer; /* Also a word's index. */
        double number;
        bool boolean;
        struct rgba color;
        const char *text;
        void *data; /* For an operation that no request can name, and that has no parameters. */
        struct {
            const double *items;
            int count;
        } list;
    };
};

/* Texts and lists are copied into `pool`. The error names the parameter and what it accepts. */
bool param_parse(const struct param *param, const char *text, struct pool *pool,
                 struct value *value, struct error *error);

/* What a parameter accepts, in words: "a whole number from 1 to 100". */
void param_describe(const struct param *param, char *text, size_t size);
