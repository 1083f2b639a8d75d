/*
 * Takes the search across the image. A warp works along one row of macroblocks, two behind the warp
 * on the row above. Before that, a sample of macroblocks is searched all at once, for their tokens.
 */
#pragma once

#include "gpu/codec/webp/adopt.h"
#include "gpu/codec/webp/syntax.h"

/* A team's shared memory. */
struct searchers {
    struct costs costs;
    struct search searches[TEAM_WARPS];
    int rows[TEAM_WARPS];
};

/* What the standard has outside the frame. */
enum {
    ABOVE_FRAME = 127,
    LEFT_OF_FRAME = 129
};

PORTABLE void load_costs(struct searchers *searchers, const struct webp_encoding *encoding)
{
    EACH_THREAD (thread, TEAM)
        copy_share(&searchers->costs, encoding->costs, sizeof(struct costs), thread, TEAM);
}

PORTABLE void clear_border(struct border *border, int pixel, int lane)
{
    if (lane < BORDER_WORDS)
        ((word_of_bytes *)border)[lane] = lane < PIXEL_LINES ? (uint32_t)pixel * 0x01010101U : 0;
}

PORTABLE void start_row(struct surround *surround, int y, int lane)
{
    clear_border(&surround->left, LEFT_OF_FRAME, lane);
    clear_border(&surround->above, ABOVE_FRAME, lane);
    if (lane == 0)
        surround->above_right = ABOVE_FRAME * 0x01010101U;
    if (lane < 3)
        surround->corners[lane] = y > 0 ? LEFT_OF_FRAME : ABOVE_FRAME;
}

/* The last luma pixel above stands in for those above right, which the end of a row lacks. */
PORTABLE void await_above(struct surround *surround, const uint64_t *cells, int lane)
{
    if (lane >= BORDER_WORDS)
        return;
    const uint32_t word = await_word(&cells[lane]);
    ((word_of_bytes *)&surround->above)[lane] = word;
    if (lane == last_line(0))
        surround->above_right = (word >> 24) * 0x01010101U;
}

/* Turns the borders above and to the left into those for the macroblocks below and to the right. */
PORTABLE void advance_borders(struct search *search, int lane)
{
    struct surround *surround = &search->surround;
    const struct macroblock *macroblock = &search->macroblock;
    const int plane = plane_of_line(lane / 4);
    const int edge = 4 * last_line(plane) + 3;
    if (lane == edge)
        surround->corners[plane] = surround->above.pixels[lane];
    surround->above.pixels[lane] = *canvas_at(&search->canvas, lane, edge);
    surround->left.pixels[lane] = *canvas_at(&search->canvas, edge, lane);
    if (lane < 4) {
        surround->above.modes[lane] = macroblock->modes[4][lane + 1];
        surround->left.modes[lane] = macroblock->modes[lane + 1][4];
    }
    if (lane < PIXEL_LINES) {
        const int last = last_line(plane_of_line(lane));
        surround->above.has_levels[lane] = macroblock->lengths[block_at(lane, last)] > 0;
        surround->left.has_levels[lane] = macroblock->lengths[block_at(last, lane)] > 0;
    } else if (lane == Y2_LINE && !macroblock->split) {
        surround->above.has_levels[lane] = macroblock->lengths[Y2_BLOCK] > 0;
        surround->left.has_levels[lane] = macroblock->lengths[Y2_BLOCK] > 0;
    }
}

PORTABLE void load_source(struct search *search, const struct webp_encoding *encoding, int index,
                          int neutral, int lane)
{
    const struct source *source = &encoding->sources[index];
    const struct masking masking = source->masking;
    const int segment = choose_segment(masking, neutral);
    UNROLLED
    for (int i = 0; i < PIXEL_BLOCKS * 4 / LANES; i++) {
        const int line = i * LANES + lane;
        const uint32_t word = ((const word_of_bytes *)source->blocks)[line];
        UNROLLED
        for (int x = 0; x < 4; x++)
            search->pixels[line / 4][line % 4 * 4 + x] = (float)(word >> 8 * x & 255);
    }
    copy_share(&search->segment, &encoding->segments[segment], sizeof search->segment, lane, LANES);
    if (lane == 0) {
        search->masking = masking;
        search->macroblock.segment = (uint8_t)segment;
    }
}

PORTABLE void code_macroblock(struct search *search, const struct webp_encoding *encoding,
                              const struct costs *costs, int neutral, int x, int y)
{
    const int index = y * encoding->across + x;
    uint64_t *cells = &encoding->borders[(size_t)index * BORDER_WORDS];
    const uint64_t *above = y > 0 ? cells - encoding->across * BORDER_WORDS : NULL;
    EACH_LANE (lane) {
        if (x == 0)
            start_row(&search->surround, y, lane);
        load_source(search, encoding, index, neutral, lane);
    }
    EACH_LANE (lane) {
        if (above)
            await_above(&search->surround, above, lane);
        else
            clear_border(&search->surround.above, ABOVE_FRAME, lane);
    }
    try_modes(search, costs, x, y, above && x + 1 < encoding->across ? above + BORDER_WORDS : NULL);
    adopt_modes(search);
    EACH_LANE (lane)
        advance_borders(search, lane);
    EACH_LANE (lane) {
        if (lane < BORDER_WORDS)
            post_word(&cells[lane], ((const word_of_bytes *)&search->surround.above)[lane]);
        copy_share(&encoding->macroblocks[index], &search->macroblock, sizeof(struct macroblock),
                   lane, LANES);
    }
}

/* Warps take rows in order as they come free, so one that waits can only wait for one that runs. */
PORTABLE int take_row(int *row, const struct webp_encoding *encoding)
{
    EACH_LANE (lane)
        if (lane == 0)
            *row = (int)fetch_and_add(&encoding->counts->next_row, 1);
    return *row;
}

PORTABLE void code_rows(struct searchers *searchers, const struct webp_encoding *encoding)
{
    load_costs(searchers, encoding);
    const int neutral = neutral_activity(encoding->counts);
    EACH_WARP (warp)
        for (int y; (y = take_row(&searchers->rows[warp], encoding)) < encoding->down;)
            for (int x = 0; x < encoding->across; x++)
                code_macroblock(&searchers->searches[warp], encoding, &searchers->costs, neutral, x,
                                y);
}

PORTABLE uint8_t source_pixel(const struct source *source, int x, int y)
{
    return source->blocks[block_at(x / 4, y / 4)][y % 4 * 4 + x % 4];
}

/* A sampled macroblock is predicted from its neighbours' input, so it waits for none of them. */
PORTABLE void borrow_borders(struct surround *surround, const struct webp_encoding *encoding, int x,
                             int y, int lane)
{
    const struct source *own = &encoding->sources[y * encoding->across + x];
    const struct source *above = y > 0 ? own - encoding->across : own;
    const int plane = plane_of_line(lane / 4);
    const int edge = 4 * last_line(plane) + 3;
    surround->above.pixels[lane] = source_pixel(above, lane, edge);
    surround->left.pixels[lane] = source_pixel(own - (x > 0), edge, lane);
    if (lane == edge)
        surround->corners[plane] = source_pixel(above - (x > 0), edge, edge);
    if (lane == 0)
        surround->above_right =
            *(const word_of_bytes *)&above[x + 1 < encoding->across].blocks[block_at(0, 3)][12];
}

/* The neighbours' levels are unknown, so the macroblock's own far edges stand in for them. */
PORTABLE void sample_macroblock(struct search *search, const struct webp_encoding *encoding,
                                const struct costs *costs, int sample)
{
    /* One from each equal share of the image, at a place that the golden ratio scatters. */
    const int64_t place = 65536 * sample + sample * 40503 % 65536;
    const int index = (int)(place * encoding->macroblock_count / encoding->sample_count >> 16);
    const int x = index % encoding->across;
    const int y = index / encoding->across;
    EACH_LANE (lane) {
        start_row(&search->surround, y, lane);
        load_source(search, encoding, index, neutral_activity(encoding->counts), lane);
    }
    EACH_LANE (lane)
        borrow_borders(&search->surround, encoding, x, y, lane);
    try_modes(search, costs, x, y, NULL);
    adopt_modes(search);
    EACH_LANE (lane)
        advance_borders(search, lane);
    EACH_LANE (lane)
        if (lane < BLOCKS)
            note_context(search, lane);
    EACH_LANE (lane) {
        struct sink sink = counting_sink(&encoding->counts->sampled);
        if (lane < PART_HEADER)
            put_part(&sink, &search->macroblock, lane);
    }
}

PORTABLE void sample_macroblocks(struct searchers *searchers, const struct webp_encoding *encoding,
                                 int team)
{
    load_costs(searchers, encoding);
    EACH_WARP (warp)
        if (team * TEAM_WARPS + warp < encoding->sample_count)
            sample_macroblock(&searchers->searches[warp], encoding, &searchers->costs,
                              team * TEAM_WARPS + warp);
}
