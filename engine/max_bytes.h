/*
 * The option max_bytes: encodes the same pixels at several qualities, to find the best that fits.
 */
#pragma once

#include "codec/choice.h"
#include "codec/coder.h"

/* The state of a search, by bisection. Set the first two fields, and leave the rest zero. */
struct quality_search {
    size_t max_bytes; /* 0 is no limit. */
    const struct encode_wish *wish;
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
