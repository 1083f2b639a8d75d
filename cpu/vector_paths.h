/*
 * The loops that are written once for each level of vector instructions. All levels give the same
 * results. Other loops are plain C, which the compiler vectorises: see VECTORIZED.
 */
#pragma once

#include "cpu/lookup.h"
#include "cpu/pairs.h"
#include "cpu/tile.h"
#include "image/vector_level.h"

struct vector_paths {
    pair_loop *pair;
    weigh_loop *weigh;
    transpose_loop *transpose;
    look_up_loop *look_up;
    tile_filter *gray_bilateral;
};

/* Indexed by a level, up to this processor's. */
extern const struct vector_paths vector_paths[];

tile_filter bilateral_portable, gray_bilateral_vbmi;

static inline const struct vector_paths *fastest_paths(void)
{
    return &vector_paths[vector_level()];
}
