/* A list of at most 256 colours, in which a colour can be found quickly. */
#pragma once

#include "image/image.h"

enum {
    MAX_COLORS = 256,
    PALETTE_SLOT_BITS = 11
};

/* Red, green, blue and alpha. */
union color {
    uint32_t word;
    uint8_t at[4];
};

/* All zero is an empty palette. */
struct palette {
    int count;
    union color colors[MAX_COLORS];
    uint16_t slots[1 << PALETTE_SLOT_BITS]; /* A hash table of the indices, plus 1. */
};

/* The slot that holds the colour, or the empty one that would. */
static inline uint32_t palette_slot(const struct palette *palette, union color color)
{
    uint32_t slot = color.word * 2654435761U >> (32 - PALETTE_SLOT_BITS);
    while (palette->slots[slot] && palette->colors[palette->slots[slot] - 1].word != color.word)
        slot = (slot + 1) % COUNT_OF(palette->slots);
    return slot;
}

/* The colour's index, or -1. */
static inline int palette_find(const struct palette *palette, union color color)
{
    return palette->slots[palette_slot(palette, color)] - 1;
}

/* The same, but a new colour is added unless there are `limit` already. */
static inline int palette_add(struct palette *palette, union color color, int limit)
{
    uint16_t *slot = &palette->slots[palette_slot(palette, color)];
    if (*slot == 0 && palette->count < limit) {
        palette->colors[palette->count++] = color;
        *slot = (uint16_t)palette->count;
    }
    return *slot - 1;
}

/* The bits that an index needs: at least 1. */
int palette_bits(int count);

/* Which values of alpha a palette may have. */
enum alpha_use {
    ALPHA_EXACT,  /* Any, and a wholly transparent pixel keeps its colour. */
    ALPHA_GRADED, /* Any, but all wholly transparent pixels are one colour: zero. */
    ALPHA_BINARY  /* The same, and alpha is rounded to 0 or 255. */
};

/* Reads `count` pixels of a row, from column `left` on. */
void colors_of_row(struct image image, int left, int y, int count, enum alpha_use alpha,
                   union color *colors);

/*
 * Adds the image's colours to the palette, and writes an index for each pixel, with no gaps
 * between rows, unless `indices` is NULL. False as soon as there are more than `limit`.
 */
bool palette_of_image(struct image image, enum alpha_use alpha, int limit, struct palette *palette,
                      uint8_t *indices);

/* Whether every pixel is opaque and either black or white. */
bool image_is_bilevel(struct image image);
/* Packs a row of such an image, white as 1 and the first pixel highest. */
void bilevel_pack_row(struct image image, int y, uint8_t *bits);
