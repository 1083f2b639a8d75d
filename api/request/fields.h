/*
 * A request's name=value pairs, and their parsing into declared parameters.
 *
 * A query, a form, a step of `ops` and a JSON object all become fields, so all are checked alike.
 */
#pragma once

#include "image/buffer.h"
#include "ops/param.h"

enum {
    MAX_FIELDS = 48,
    MAX_FIELD_BYTES = 256 * 1024
};

struct field {
    const char *name;
    const char *text;
};

/* The strings are borrowed. */
struct fields {
    int count;
    struct field items[MAX_FIELDS];
};

/* A list of parameters, and where their values go. */
struct binding {
    const struct param *params;
    struct value *values;
};

/* A name may be repeated only with the same text. */
bool fields_add(struct fields *fields, const char *name, const char *text, struct error *error);
/* Decodes a URL's query in place. */
bool fields_add_query(struct fields *fields, char *query, struct error *error);
/* Removes a field and returns its text, or NULL if there is none. */
const char *fields_take(struct fields *fields, const char *name);
/* The name of the first of `params` that is among the fields, or NULL. */
const char *fields_find_param(const struct fields *fields, const struct param *params);

/*
 * Parses every field into its parameter's value, and gives defaults to the values that are not yet
 * given. The bindings end with one that is all zero.
 */
bool fields_bind(const struct fields *fields, const struct binding *bindings, struct pool *pool,
                 struct error *error);
