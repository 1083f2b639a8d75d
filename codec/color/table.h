/* A profile made of tables, sampled on a grid. lcms2 does this too, but interpolates slowly. */
#pragma once

#include "image/buffer.h"

enum {
    MAX_TABLE_POINTS = 256
};

struct color_table {
    uint32_t colors, points; /* The grid's dimensions, and the points along each. */
    uint64_t nodes[];        /* The last colour varies fastest. */
};

/* For 1, 3 or 4 colours, with its nodes still to be set. The caller frees it with free(). */
struct color_table *color_table_new(int colors);
size_t color_table_node_count(const struct color_table *table);
uint64_t color_table_node(const uint16_t srgb[3]);

/* Takes 16-bit pixels that are `step` samples apart to four bytes that start with sRGB. */
void color_table_convert(const struct color_table *table, const uint16_t *from, size_t step,
                         uint8_t (*to)[4], size_t count);
/* The same to 16 bits, of which the nodes hold 13. */
void color_table_convert_wide(const struct color_table *table, const uint16_t *from, size_t step,
                              uint16_t (*to)[4], size_t count);
