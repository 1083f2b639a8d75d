#include "ops/step_list.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>

#include "ops/work.h"

enum {
    MAX_TABLE_MIB = 128,         /* Only huge text comes near this. */
    MAX_UNCHECKED_WORK_MS = 3000 /* Of one CPU core, or a tenth of a second on a modest card. */
};

struct step_entry {
    struct step_entry *next;
    double *clock;
    struct step step;
};

struct link {
    struct link *next;
    void *pointer;
    struct place place;
};

struct table {
    struct table *older;
    size_t offset, size;
    alignas(TABLE_ALIGNMENT) uint8_t data[];
};

struct view view_at(struct place place, struct shape shape)
{
    return (struct view){place, shape_stride(shape), shape};
}

static struct image image_of(struct view view, uint8_t *pixels)
{
    struct image image = image_at(pixels, view.shape);
    image.stride = view.stride;
    return image;
}

struct image context_image(const struct run_context *context, struct view view)
{
    return image_of(view, context->areas[view.place.area] + view.place.offset);
}

/* Finds the first gap that is large enough. `index` is where its block belongs in the list. */
static struct place find_gap(struct step_list *steps, size_t size, int *index)
{
    size_t offset = 0;
    for (*index = 0; *index < steps->block_count; ++*index) {
        const struct block *block = &steps->blocks[*index];
        if (block->offset - offset >= size)
            break;
        offset = block->offset + block->size;
    }
    steps->block_bytes = max_size(steps->block_bytes, offset + size);
    steps->largest_block = max_size(steps->largest_block, size);
    return (struct place){AREA_BLOCKS, offset};
}

struct view steps_image(struct step_list *steps, struct shape shape)
{
    int index;
    const struct place place = find_gap(steps, shape_bytes(shape), &index);
    assert(steps->block_count < MAX_BLOCKS);
    for (int i = steps->block_count++; i > index; i--)
        steps->blocks[i] = steps->blocks[i - 1];
    steps->blocks[index] = (struct block){.offset = place.offset, .size = shape_bytes(shape)};
    return view_at(place, shape);
}

static bool block_holds(struct block block, struct place place)
{
    return place.area == AREA_BLOCKS && place.offset >= block.offset &&
           place.offset < block.offset + block.size;
}

void steps_keep(struct step_list *steps, struct place place)
{
    for (int i = 0; i < steps->block_count; i++)
        steps->blocks[i].kept |= block_holds(steps->blocks[i], place);
}

void steps_release(struct step_list *steps, struct place spared)
{
    int count = 0;
    for (int i = 0; i < steps->block_count; i++) {
        if (steps->blocks[i].kept || block_holds(steps->blocks[i], spared))
            steps->blocks[count++] = steps->blocks[i];
    }
    steps->block_count = count;
}

void *steps_table(struct step_list *steps, size_t size, struct place *place)
{
    size = align_up(size, TABLE_ALIGNMENT);
    if (steps->table_bytes + size > (size_t)MAX_TABLE_MIB << 20) {
        error_set(steps->error, ERROR_TOO_EXPENSIVE,
                  "the request needs more than %d MiB of weights and drawn text; ask for less",
                  MAX_TABLE_MIB);
        return NULL;
    }
    struct table *table = pool_alloc(steps->pool, sizeof *table + size, steps->error);
    if (!table)
        return NULL;
    table->older = steps->tables;
    table->offset = steps->table_bytes;
    table->size = size;
    steps->tables = table;
    steps->table_bytes += size;
    steps->packed = NULL;
    *place = (struct place){AREA_TABLES, table->offset};
    return table->data;
}

bool steps_link(struct step_list *steps, void *pointer, struct place place)
{
    struct link *link = pool_alloc_raw(steps->pool, sizeof *link, steps->error);
    if (!link)
        return false;
    *link = (struct link){steps->links, pointer, place};
    steps->links = link;
    return true;
}

bool steps_link_image(struct step_list *steps, struct image *image, struct view view)
{
    *image = image_of(view, NULL);
    return steps_link(steps, (void *)&image->pixels, view.place);
}

void *steps_link_table(struct step_list *steps, void *pointer, size_t size)
{
    struct place place;
    void *table = steps_table(steps, size, &place);
    return table && steps_link(steps, pointer, place) ? table : NULL;
}

struct step *steps_add(struct step_list *steps, enum step_kind kind, const struct view *source,
                       const struct view *target)
{
    struct step_entry *entry = pool_alloc(steps->pool, sizeof *entry, steps->error);
    if (!entry)
        return NULL;
    entry->clock = steps->clock;
    *(steps->last ? &steps->last->next : &steps->first) = entry;
    steps->last = entry;

    struct step *step = &entry->step;
    step->kind = kind;
    if ((source && !steps_link_image(steps, &step->source, *source)) ||
        (target && !steps_link_image(steps, &step->target, *target)))
        return NULL;

    /* Scratch is needed by this step alone, so it takes a gap without becoming a block. */
    const size_t scratch = step_scratch_bytes(step);
    int index;
    if (scratch > 0 && !steps_link(steps, (void *)&step->scratch, find_gap(steps, scratch, &index)))
        return NULL;
    return step;
}

double steps_work(const struct step_list *steps)
{
    double ms = 0;
    for (const struct step_entry *at = steps->first; at; at = at->next)
        ms += step_work(&at->step);
    return ms;
}

/* Copies the tables from offset `first` on into one piece. */
static const uint8_t *pack_tables(struct step_list *steps, size_t first)
{
    if (first == 0 && steps->packed)
        return steps->packed;
    uint8_t *packed = pool_alloc_raw(steps->pool, steps->table_bytes - first, steps->error);
    if (!packed)
        return NULL;
    for (struct table *table = steps->tables; table && table->offset >= first; table = table->older)
        memcpy(packed + (table->offset - first), table->data, table->size);
    if (first == 0)
        steps->packed = packed;
    return packed;
}

static bool write_tables(struct step_list *steps, const struct run_context *context)
{
    const size_t first = steps->table_bytes_written;
    if (first == steps->table_bytes)
        return true;
    const uint8_t *packed = pack_tables(steps, first);
    if (!packed)
        return false;
    struct lane *lane = context->lane;
    for (size_t at = first; at < steps->table_bytes; at += MAX_QUEUED_PAGEABLE_BYTES)
        lane->backend->write(lane, context->areas[AREA_TABLES] + at, packed + (at - first),
                             min_size(steps->table_bytes - at, MAX_QUEUED_PAGEABLE_BYTES));
    steps->table_bytes_written = steps->table_bytes;
    return true;
}

/* What is queued on a GPU cannot be called back, so only a little is queued between checks. */
static bool pace(struct step_list *steps, struct lane *lane, const struct step *step)
{
    const bool check = steps->unchecked_work > MAX_UNCHECKED_WORK_MS;
    steps->unchecked_work = (check ? 0 : steps->unchecked_work) + step_work(step);
    return !check || (lane->backend->wait(lane, steps->error) &&
                      deadline_allows(lane->deadline, steps->error));
}

bool steps_run(struct step_list *steps, const struct run_context *context)
{
    assert(steps->block_bytes <= context->block_bytes);
    assert(steps->table_bytes <= context->table_bytes);
    if (!write_tables(steps, context))
        return false;

    for (const struct link *link = steps->links; link; link = link->next) {
        const void *address = context->areas[link->place.area] + link->place.offset;
        memcpy(link->pointer, (const void *)&address, sizeof address);
    }

    struct lane *lane = context->lane;
    for (struct step_entry *at = steps->last_run ? steps->last_run->next : steps->first; at;
         at = at->next) {
        if (!pace(steps, lane, &at->step))
            return false;
        lane->backend->run(lane, &at->step);
        if (!at->next || at->next->clock != at->clock)
            lane->backend->lap(lane, at->clock);
    }
    steps->last_run = steps->last;
    return true;
}

void steps_rewind(struct step_list *steps)
{
    steps->last_run = NULL;
}

void steps_restart(struct step_list *steps)
{
    steps_rewind(steps);
    steps->table_bytes_written = 0;
}
