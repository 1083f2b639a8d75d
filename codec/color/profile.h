/* What a picture's samples mean, from its ICC profile or its colour tags. */
#pragma once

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
    /* What colour tags say, as an ICC profile. It is empty if none can say it. */
    size_t icc_size;
    uint8_t icc[1024];
};

/* What a header says of colour where it has no ICC profile. */
struct color_tags {
    struct calibration calibration;
    struct cicp cicp;
    uint8_t zero; /* In place of padding, since these bytes are a key. */
};

/* Borrows a parsed profile from a small cache. It is NULL if the header has none. */
bool profile_acquire(const struct header *header, const struct deadline *deadline,
                     struct profile **profile, struct error *error);
void profile_release(struct profile *profile);

/* `*table` lives as long as the profile. It is NULL if the profile's tables are broken. */
bool profile_table(struct profile *profile, const struct deadline *deadline,
                   const struct color_table **table, struct error *error);
