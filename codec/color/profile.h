/* What a picture's samples mean, from its ICC profile or its code points. */
#pragma once

#include <lcms2.h>

#include "codec/color/table.h"
#include "codec/reader.h"

#define BROKEN_PROFILE_WARNING "the colour profile is broken and was ignored"

enum profile_kind {
    PROFILE_BROKEN,
    PROFILE_SRGB,   /* Near enough that converting would change nothing. */
    PROFILE_MATRIX, /* `space` describes it. */
    PROFILE_HDR,    /* The same, but light goes beyond white, which is 1. */
    PROFILE_TABLES, /* Only profile_table() can convert it. */
};

struct profile {
    enum profile_kind kind;
    int colors; /* 1 for gray, 3 for RGB, 4 for CMYK. */
    char description[80];
    struct color_space space;
};

/* Borrows a parsed profile from a small cache. It is NULL if the header has none. */
bool profile_acquire(const struct header *header, struct profile **profile, struct error *error);
void profile_release(struct profile *profile);
void profile_clear_cache(void);

/* NULL if the tables are broken. It lives as long as the profile. */
const struct color_table *profile_table(struct profile *profile);

/* The parsers behind the cache. */
void profile_from_icc(struct bytes icc, struct profile *profile);
void profile_from_cicp(struct cicp cicp, struct profile *profile);
/* From 16-bit colours to 16-bit sRGB, or NULL. */
cmsHTRANSFORM transform_from_icc(struct bytes icc);
