/* The option max_bytes: encodes the same pixels at several qualities, to find the best that fits.
 */
#pragma once

#include "codec/coder.h"

/* Whether the options' quality has a bearing on the file. */
bool quality_matters(const struct encode_options *options);

/* The state of a search, by bisection. Set `max_bytes`, or 0 for no limit, and leave the rest zero.
 */
struct quality_search {
    size_t max_bytes;
    int fitting;        /* The highest quality whose file is known to fit, or 0. */
    int too_large;      /* The lowest whose file is known not to, or 0. */
    struct buffer best; /* The file at `fitting`. */
};

/*
 * Call it each time an encoder has ended, with its verdict. If it returns true, it has changed the
 * encoding's quality, and the encoder must run again. Otherwise the encoding has its final file and
 * quality, `*verdict` says how the search has ended, and nothing is left to free.
 */
bool quality_search_goes_on(struct quality_search *search, struct encoding *encoding,
                            enum verdict *verdict);
