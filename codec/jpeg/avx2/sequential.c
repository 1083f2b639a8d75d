#include "codec/jpeg/avx2/sequential.h"

#include <limits.h>

#include "codec/jpeg/avx2/vector.h"
#include "codec/jpeg/scan.h"

enum {
    /*
     * A block's coefficients lie a vector apart in its batch. Places are counted in units of eight
     * bytes, because an x86 address can scale an index by eight.
     */
    PLACE = BATCH_BLOCKS * sizeof(int16_t) / 8,
    LAST_PLACE = 63 * PLACE,
    /* Either of these takes any place past LAST_PLACE, so one comparison ends the fast loop. */
    END_MOVE = LAST_PLACE + 1,     /* The end-of-block symbol. */
    UNKNOWN_MOVE = LAST_PLACE + 2, /* A code that is too long for a step. */
    /* So that one peek() covers two steps and the STEP_BITS that index the next. */
    MAX_STEP_LENGTH = (PEEK_BITS - STEP_BITS) / 2
};

/* The symbol at the top of `window`. */
static struct symbol symbol_at(uint64_t window, const struct code_table *table)
{
    const uint64_t bytes = htobe64(window);
    return take_symbol(&(struct cursor){(const uint8_t *)&bytes, 0, window}, table);
}

/*
 * Makes `symbol`, which starts at bit `start`, the last of `step`. False unless its code and its
 * sign lie within the first `bits` of `window`.
 */
static bool end_step(struct code_step *step, uint64_t window, unsigned start, struct symbol symbol,
                     unsigned bits)
{
    const unsigned length = start + symbol.length;
    const unsigned known = length - symbol.size + (symbol.size > 0);
    if (symbol.length == 0 || known > bits || length > MAX_STEP_LENGTH)
        return false;
    step->length = (uint8_t)length;
    step->spare_bits = (uint8_t)(64 - length);
    step->last_move = symbol_ends_block(symbol) ? END_MOVE : (symbol.zeros + 1) * PLACE;
    step->last_offset = (uint16_t)((unsigned)symbol.value - (window >> step->spare_bits));
    return true;
}

static struct code_step make_step(uint64_t window, const struct code_table *table)
{
    const struct symbol first = symbol_at(window, table);
    struct code_step step = {.first_move = (first.zeros + 1) * PLACE, .first_value = first.value};
    if (first.length > 0 && !symbol_ends_block(first) &&
        end_step(&step, window, first.length, symbol_at(window << first.length, table), STEP_BITS))
        return step;

    step = (struct code_step){.first_move = PLACE, .last_move = UNKNOWN_MOVE};
    if (end_step(&step, window, 0, first, STEP_BITS) && step.last_move != END_MOVE)
        step.last_move -= PLACE;
    return step;
}

static bool build_tables(struct component_tables *tables, const struct jpeg_component *component)
{
    if (!code_table_init(&tables->dc, &component->dc, true) ||
        !code_table_init(&tables->ac, &component->ac, false))
        return false;
    for (uint64_t i = 0; i < COUNT_OF(tables->dc_steps); i++) {
        const uint64_t window = i << (64 - DC_STEP_BITS);
        tables->dc_steps[i] = (struct code_step){0};
        end_step(&tables->dc_steps[i], window, 0, symbol_at(window, &tables->dc), DC_STEP_BITS);
    }
    for (uint64_t i = 0; i < COUNT_OF(tables->ac_steps); i++) {
        tables->ac_steps[i] = make_step(i << (64 - STEP_BITS), &tables->ac);
        tables->ac_lengths[i] = tables->ac_steps[i].length;
    }
    return true;
}

static bool share_tables(const struct jpeg_component *a, const struct jpeg_component *b)
{
    return memcmp(&a->dc, &b->dc, sizeof a->dc) == 0 && memcmp(&a->ac, &b->ac, sizeof a->ac) == 0;
}

static void start_interval(struct sequential *reader)
{
    memset(reader->predictors, 0, sizeof reader->predictors);
    reader->mcus_to_restart = reader->restart_interval > 0 ? reader->restart_interval : INT_MAX;
    reader->position = reader->end = 0;
    reader->at_marker = false;
}

bool sequential_init(struct sequential *reader, const struct jpeg_scan *scan, struct batch *batches)
{
    struct component_tables *tables[3];
    for (int i = 0; i < scan->shape.channels; i++) {
        const bool shared = i > 0 && share_tables(&scan->components[i], &scan->components[i - 1]);
        tables[i] = shared ? tables[i - 1] : &reader->tables[i];
        if (!shared && !build_tables(tables[i], &scan->components[i]))
            return false;
    }

    const struct grid grid = grid_of(scan);
    struct batch_place places[BATCH_BLOCKS * MAX_SLOTS];
    list_batch_places(&grid, places);
    for (int i = 0; i < BATCH_BLOCKS * grid.slots; i++) {
        const struct batch_place it = places[i];
        reader->targets[i] =
            (struct target){&batches[it.batch].coefficients[0][it.lane], tables[it.component],
                            &reader->predictors[it.component]};
    }
    reader->slots = grid.slots;
    reader->restart_interval = scan->restart_interval;
    reader->restarts = 0;
    reader->rest = scan->data;
    memset(reader->clean, 0, sizeof reader->clean);
    start_interval(reader);
    return true;
}

/* Passes a restart marker. Only the padding of one byte may be left of the interval before it. */
static bool restart(struct sequential *reader)
{
    if (reader->end - reader->position >= 8 ||
        take_marker(&reader->rest) != restart_marker(reader->restarts++))
        return false;
    start_interval(reader);
    return true;
}

static void refill(struct sequential *reader)
{
    const size_t left = reader->end / 8 - reader->position / 8;
    memmove(reader->clean, reader->clean + reader->position / 8, left);
    const size_t size =
        left + take_unstuffed(&reader->rest, reader->clean + left, CLEAN_BYTES - left);
    reader->position %= 8;
    reader->end = 8 * size;
    reader->at_marker = size < CLEAN_BYTES;
}

AVX2_INLINE void put(int16_t *block, size_t place, int value)
{
    block[place * (BATCH_BLOCKS / PLACE)] = (int16_t)value;
}

/* The coefficient of the step's last symbol. The step's bits are at the top of `window`. */
AVX2_INLINE int last_value(const struct code_step *step, uint64_t window)
{
    return (int16_t)((window >> step->spare_bits) + step->last_offset);
}

/* Takes steps until one would reach the block's last place, and returns that one. */
AVX2_INLINE const struct code_step *take_steps(struct cursor *cursor,
                                               const struct component_tables *tables,
                                               int16_t *block, size_t *place)
{
    for (;;) {
        uint64_t window = peek(cursor);
        HOST_UNROLLED
        for (int i = 0; i < 2; i++, window = cursor->ahead) {
            const size_t index = cursor->ahead >> (64 - STEP_BITS);
            const struct code_step *step = &tables->ac_steps[index];
            const int value = last_value(step, window);
            const size_t first_place = *place + step->first_move;
            *place = first_place + step->last_move;
            skip_bits(cursor, window, tables->ac_lengths[index]);
            put(block, first_place, step->first_value);
            if (*place >= LAST_PLACE)
                return step;
            put(block, *place, value);
        }
    }
}

AVX2_INLINE bool read_ac(struct cursor *cursor, const struct component_tables *tables,
                         int16_t *block)
{
    for (size_t place = 0; place < LAST_PLACE;) {
        const struct code_step *step = take_steps(cursor, tables, block, &place);
        if (__builtin_expect(step->last_move == END_MOVE && place < LAST_PLACE + END_MOVE, 1))
            return true;

        /* The code is a long one, or the block may end in the middle of the step. */
        *cursor = cursor_at(cursor->clean, cursor->position - step->length);
        place -= (size_t)step->first_move + step->last_move;
        const struct symbol symbol = take_symbol(cursor, &tables->ac);
        if (symbol_ends_block(symbol))
            return symbol.length > 0;
        place += (symbol.zeros + 1) * PLACE;
        if (place > LAST_PLACE)
            return symbol.size == 0;
        put(block, place, symbol.value);
    }
    return true;
}

AVX2_INLINE bool read_dc(struct cursor *cursor, const struct component_tables *tables,
                         int *difference)
{
    const struct code_step *step = &tables->dc_steps[cursor->ahead >> (64 - DC_STEP_BITS)];
    if (__builtin_expect(step->length > 0, 1)) {
        const uint64_t window = peek(cursor);
        *difference = last_value(step, window);
        skip_bits(cursor, window, step->length);
        return true;
    }
    const struct symbol symbol = take_symbol(cursor, &tables->dc);
    *difference = symbol.value;
    return symbol.length > 0;
}

AVX2_INLINE bool read_mcu(struct sequential *reader, const struct target *targets)
{
    struct cursor cursor = cursor_at(reader->clean, reader->position);
    for (const struct target *end = targets + reader->slots; targets < end; targets++) {
        const struct target it = *targets;
        int difference;
        if (!read_dc(&cursor, it.tables, &difference))
            return false;
        *it.predictor = it.block[0] = (int16_t)(*it.predictor + difference);
        if (!read_ac(&cursor, it.tables, it.block))
            return false;
    }
    reader->position = cursor.position;
    return reader->position <= reader->end;
}

AVX2 bool sequential_read(struct sequential *reader, int mcus)
{
    for (int mcu = 0; mcu < mcus; mcu++, reader->mcus_to_restart--) {
        if (reader->mcus_to_restart == 0 && !restart(reader))
            return false;
        if (!reader->at_marker && reader->end - reader->position < 8 * MCU_READ_BYTES)
            refill(reader);
        if (!read_mcu(reader, &reader->targets[mcu * reader->slots]))
            return false;
    }
    return true;
}
