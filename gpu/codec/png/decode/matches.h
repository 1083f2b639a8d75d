/*
 * Resolves the matches. The cells are cut into sections, and a thread block goes through each, a
 * batch at a time. Afterwards a cell is a literal, or else says how far before its section's start
 * its byte is found.
 */
#pragma once

#include "gpu/codec/png/decode/tokens.h"

/* Within a batch, a cell may also be CELL_LINK plus the place of an earlier one that it equals. */
enum {
    CELL_LINK = 0x9000,
    WINDOW_BLOCKS = WINDOW_BYTES / BATCH_CELLS,
};

struct cell_group {
    alignas(16) uint16_t cells[CELL_GROUP];
} __attribute__((may_alias));

struct batch {
    alignas(16) uint16_t cells[BATCH_CELLS];
};

PORTABLE bool is_link(uint32_t cell)
{
    return cell - CELL_LINK < BATCH_CELLS;
}

/* Follows each match one step: to a link, to a cell that is resolved, or out of the section. */
PORTABLE struct cell_group link_group(const struct png_decoding *decoding, int section_start,
                                      int batch_start, int thread)
{
    const int first = batch_start + thread * CELL_GROUP;
    struct cell_group group = *(const struct cell_group *)&decoding->cells[first];
    int cell = CELL_LITERAL;
    UNROLLED
    for (int i = 0; i < CELL_GROUP; i++) {
        cell = group.cells[i] ? group.cells[i] : cell;
        const int source = first + i - cell;
        int linked =
            source >= batch_start ? CELL_LINK + source - batch_start : section_start - source;
        if (cell >= CELL_LITERAL)
            linked = cell;
        else if (source >= section_start && source < batch_start)
            linked = decoding->cells[source];
        group.cells[i] = (uint16_t)linked;
    }
    return group;
}

PORTABLE bool has_links(const struct cell_group *group)
{
    bool linked = false;
    UNROLLED
    for (int i = 0; i < CELL_GROUP; i++)
        linked |= is_link(group->cells[i]);
    return linked;
}

/* One round of pointer jumping, which halves every chain of links. */
PORTABLE void shorten_links(struct cell_group *group, const struct batch *batch)
{
    UNROLLED
    for (int i = 0; i < CELL_GROUP; i++)
        if (is_link(group->cells[i]))
            group->cells[i] = batch->cells[group->cells[i] - CELL_LINK];
}

PORTABLE void resolve_batch(struct batch *batch, const struct png_decoding *decoding,
                            int section_start, int start)
{
    struct cell_group groups[KEPT(BATCH_THREADS)];
    bool linked[KEPT(BATCH_THREADS)];
    EACH_THREAD (thread, BATCH_THREADS) {
        groups[OWN(thread)] = link_group(decoding, section_start, start, thread);
        linked[OWN(thread)] = has_links(&groups[OWN(thread)]);
    }
    while (any_thread(linked, BATCH_THREADS)) {
        EACH_THREAD (thread, BATCH_THREADS)
            ((struct cell_group *)batch->cells)[thread] = groups[OWN(thread)];
        EACH_THREAD (thread, BATCH_THREADS) {
            if (!linked[OWN(thread)])
                continue;
            shorten_links(&groups[OWN(thread)], batch);
            linked[OWN(thread)] = has_links(&groups[OWN(thread)]);
        }
    }
    EACH_THREAD (thread, BATCH_THREADS)
        ((struct cell_group *)&decoding->cells[start])[thread] = groups[OWN(thread)];
}

PORTABLE void resolve_section(struct batch *batch, const struct png_decoding *decoding, int index)
{
    if (!decoding->progress->chained)
        return;
    const int start = index << decoding->section_shift;
    const int end = min_int((index + 1) << decoding->section_shift, (int)decoding->inflated_size);
    for (int first = start; first < end; first += BATCH_CELLS)
        resolve_batch(batch, decoding, start, first);
}

/* Follows `cell`, which is the one at `offset`, back through the sections until it is a literal. */
PORTABLE uint32_t trace_cell(const struct png_decoding *decoding, uint32_t offset, uint32_t cell)
{
    while (cell < CELL_LITERAL) {
        const uint32_t section_start = offset >> decoding->section_shift << decoding->section_shift;
        if (section_start == 0) {
            *decoding->declined = 1;
            return CELL_LITERAL;
        }
        offset = section_start - cell;
        cell = decoding->cells[offset];
    }
    return cell;
}

/*
 * Makes literals of the cells that later sections can refer to, so that all others need one step.
 * A cell means the same byte before and after that, so other threads may read it meanwhile.
 */
PORTABLE void resolve_window(struct unshared *none, const struct png_decoding *decoding, int index)
{
    (void)none;
    if (!decoding->progress->chained)
        return;
    const int end = (index / WINDOW_BLOCKS + 1) << decoding->section_shift;
    const uint32_t first = (uint32_t)(end - (index % WINDOW_BLOCKS + 1) * BATCH_CELLS);
    EACH_THREAD (thread, BATCH_THREADS) {
        for (uint32_t i = first + (uint32_t)thread; i < first + BATCH_CELLS; i += BATCH_THREADS)
            if (decoding->cells[i] < CELL_LITERAL)
                decoding->cells[i] = (uint16_t)trace_cell(decoding, i, decoding->cells[i]);
    }
}

PORTABLE int window_blocks(const struct png_decoding *decoding)
{
    return (decoding->sections - 1) * WINDOW_BLOCKS;
}
