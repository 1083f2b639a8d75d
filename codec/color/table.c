#include "codec/color/table.h"

#include <stdlib.h>

#include "image/portable.h"

/* A node holds red, green and blue in lanes of one integer, so one product weighs all three. */
enum {
    LANE_BITS = 21,
    WEIGHT_BITS = 8,
    VALUE_BITS = LANE_BITS - WEIGHT_BITS,
    FULL_WEIGHT = 1 << WEIGHT_BITS,
    STEP_BITS = 16, /* Enough for the index step between neighbouring nodes. */
    BATCH = 64
};

#define EACH_LANE (1 | 1ULL << LANE_BITS | 1ULL << 2 * LANE_BITS)

size_t color_table_node_count(const struct color_table *table)
{
    size_t count = 1;
    for (uint32_t c = 0; c < table->colors; c++)
        count *= table->points;
    return count;
}

struct color_table *color_table_new(int colors)
{
    /* The grids that lcms2 itself uses. */
    const struct color_table grid = {(uint32_t)colors, colors == 1   ? MAX_TABLE_POINTS
                                                       : colors == 3 ? 33
                                                                     : 17};
    struct color_table *table =
        malloc(sizeof grid + color_table_node_count(&grid) * sizeof *grid.nodes);
    if (table)
        *table = grid;
    return table;
}

uint64_t color_table_node(const uint16_t srgb[3])
{
    uint64_t node = 0;
    for (int c = 0; c < 3; c++)
        node |= (((uint64_t)srgb[c] << (VALUE_BITS - 8)) + 128) / 257 << LANE_BITS * c;
    return node;
}

/*
 * Where each pixel lies in the grid. `corners` has the index of its cell's lowest node. For each
 * colour, an `edges` word has the weight along that axis in its high bits, and the index step to
 * the next node in its low STEP_BITS.
 */
struct places {
    uint32_t corners[BATCH];
    uint32_t edges[4][BATCH];
};

static inline void put_larger_first(uint32_t *restrict a, uint32_t *restrict b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint32_t larger = a[i] > b[i] ? a[i] : b[i];
        b[i] ^= a[i] ^ larger;
        a[i] = larger;
    }
}

/*
 * For tetrahedral interpolation. With the first three edges sorted by weight, following them from
 * the corner visits the tetrahedron's four nodes. The last colour's edge starts out first.
 */
static inline void locate(const struct color_table *table, const uint16_t *from, size_t step,
                          size_t count, struct places *places)
{
    const uint32_t cells = table->points - 1;
    *places = (struct places){0};
    for (uint32_t c = 0, distance = 1; c < table->colors; c++, distance *= table->points) {
        uint32_t *edges = places->edges[c];
        for (size_t i = 0; i < count; i++)
            edges[i] = from[i * step + table->colors - 1 - c];
        for (size_t i = 0; i < BATCH; i++) {
            const uint32_t scaled = edges[i] * cells, place = (scaled + (scaled >> 16) + 128) >> 8;
            const uint32_t cell = place >> WEIGHT_BITS < cells ? place >> WEIGHT_BITS : cells - 1;
            places->corners[i] += cell * distance;
            edges[i] = (place - cell * FULL_WEIGHT) << STEP_BITS | distance;
        }
    }
    put_larger_first(places->edges[0], places->edges[1], BATCH);
    put_larger_first(places->edges[1], places->edges[2], BATCH);
    put_larger_first(places->edges[0], places->edges[1], BATCH);
}

/*
 * Differences of packed nodes borrow between lanes. The borrows cancel, as each lane's sum is
 * positive and fits.
 */
static inline uint64_t interpolate(const uint64_t *node, const struct places *places, size_t i)
{
    uint64_t sum = *node * FULL_WEIGHT;
    for (size_t c = 0; c < 3; c++) {
        const uint64_t *next = node + (uint16_t)places->edges[c][i];
        sum += (*next - *node) * (places->edges[c][i] >> STEP_BITS);
        node = next;
    }
    return sum;
}

static inline uint64_t unweighed(uint64_t sum)
{
    return (sum + EACH_LANE * (FULL_WEIGHT / 2)) >> WEIGHT_BITS &
           EACH_LANE * ((1 << VALUE_BITS) - 1);
}

/* Each lane of a sum is a sample of 8 bits, with the rest of the lane as its fraction. */
static inline void look_up(const struct color_table *table, const uint16_t *from, size_t step,
                           size_t count, uint64_t sums[BATCH])
{
    struct places places;
    locate(table, from, step, count, &places);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *corner = table->nodes + places.corners[i];
        sums[i] = interpolate(corner, &places, i);
        if (table->colors == 4) {
            const uint32_t edge = places.edges[3][i];
            const uint64_t near = unweighed(sums[i]);
            const uint64_t far = unweighed(interpolate(corner + (uint16_t)edge, &places, i));
            sums[i] = near * FULL_WEIGHT + (far - near) * (edge >> STEP_BITS);
        }
    }
}

VECTORIZED void color_table_convert(const struct color_table *table, const uint16_t *from,
                                    size_t step, uint8_t (*to)[4], size_t count)
{
    for (size_t done = 0; done < count; done += BATCH) {
        const size_t batch = min_size(BATCH, count - done);
        uint64_t sums[BATCH];
        look_up(table, from + done * step, step, batch, sums);
        for (size_t i = 0; i < batch; i++) {
            const uint64_t rounded = (sums[i] + (EACH_LANE << (LANE_BITS - 9))) >> (LANE_BITS - 8);
            for (size_t c = 0; c < 4; c++)
                to[done + i][c] = (uint8_t)(rounded >> LANE_BITS * c);
        }
    }
}

VECTORIZED void color_table_convert_wide(const struct color_table *table, const uint16_t *from,
                                         size_t step, uint16_t (*to)[4], size_t count)
{
    for (size_t done = 0; done < count; done += BATCH) {
        const size_t batch = min_size(BATCH, count - done);
        uint64_t sums[BATCH];
        look_up(table, from + done * step, step, batch, sums);
        for (size_t i = 0; i < batch; i++) {
            for (size_t c = 0; c < 3; c++) {
                const uint64_t lane = sums[i] >> LANE_BITS * c & ((1 << LANE_BITS) - 1);
                to[done + i][c] =
                    (uint16_t)((lane * 257 + (1 << (LANE_BITS - 9))) >> (LANE_BITS - 8));
            }
        }
    }
}
