/* Reads a chain of operations, from the text of `ops` or from JSON. */
#pragma once

#include <cJSON.h>

#include "api/request/fields.h"
#include "ops/operation.h"

/* Finds an operation by its name or its alias. The error suggests the nearest. */
const struct operation *operation_named(const char *name, struct error *error);

/* Such as "gray,blur:sigma=2". The chain lives in `pool`. */
bool chain_from_text(const char *text, struct pool *pool, struct chain *chain, struct error *error);

/* An array such as [{"op": "blur", "sigma": 2}], or a string for chain_from_text(). */
bool chain_from_json(const cJSON *json, struct pool *pool, struct chain *chain,
                     struct error *error);

/* Refuses a field that stands beside a chain, but belongs in one of its steps. */
bool chain_check_beside(const struct fields *fields, struct error *error);
