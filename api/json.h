/* What rasterd adds to cJSON: strict reading, and quick, header-safe writing. */
#pragma once

#include <cJSON.h>
#include <glib.h>

#include "api/request/fields.h"

/* `what` names the text in an error. The caller deletes the result. */
cJSON *json_parse(const char *text, const char *what, struct error *error);

/* Adds a member of an object as a field, in `pool`. Arrays become lists, and null is left out. */
bool json_to_field(const cJSON *member, struct pool *pool, struct fields *fields,
                   struct error *error);

/* The json_add_ functions borrow `key`. They print numbers several times faster than cJSON. */
void json_add_integer(cJSON *object, const char *key, uint64_t value);
/* A number of at least zero, to three decimals. */
void json_add_decimal(cJSON *object, const char *key, double value);
/* An array, to twelve digits. */
void json_add_numbers(cJSON *object, const char *key, const double *values, size_t count);
/* The text is not copied, and may hold any bytes. NULL gives null. */
void json_add_text(cJSON *object, const char *key, const char *text);
/* An array of the words up to NULL. */
cJSON *json_words(const char *const *words);
/* Appends an empty object to an array, and returns it. */
cJSON *json_append_object(cJSON *array);

/* One line of printable ASCII. */
GString *json_print(const cJSON *json);
/* The same with a newline after it. It deletes `json`. */
GString *json_finish(cJSON *json);
