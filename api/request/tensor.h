/* The options that shape an npy output. */
#pragma once

#include "api/request/options.h"

/* `values` are those of `output_options`, and the wish has its format already. */
bool tensor_options_apply(const struct value *values, struct encode_wish *wish,
                          struct error *error);
