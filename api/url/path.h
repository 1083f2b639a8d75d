/* Splits the path of an image URL into its options, its source and its extension. */
#pragma once

#include "api/url/options.h"

enum {
    MAX_URL_PATH = 16 * 1024
};

/*
 * `path` is all that follows the signature. The preset `default` applies first, and the extension
 * last, as the option `format`. Returns the decoded source, in the options' pool, or NULL.
 */
const char *url_path_read(const char *path, struct url_options *options, struct error *error);
