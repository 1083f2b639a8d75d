#include "ops/program.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>

#include "ops/work.h"

/* The host holds tables twice, outside any budget. Only huge text comes near this. */
enum {
    MAX_TABLE_MIB = 128
};

struct instruction {
    struct instruction *next;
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

struct image machine_image(const struct machine *machine, struct view view)
{
    return (struct image){machine->areas[view.place.area] + view.place.offset, view.stride,
                          view.shape.width, view.shape.height, view.shape.channels};
}

/* Finds the first gap that is large enough. `index` is where its block belongs in the list. */
static struct place find_gap(struct program *program, size_t size, int *index)
{
    size_t offset = 0;
    for (*index = 0; *index < program->block_count; ++*index) {
        const struct block *block = &program->blocks[*index];
        if (block->offset - offset >= size)
            break;
        offset = block->offset + block->size;
    }
    program->block_bytes = max_size(program->block_bytes, offset + size);
    program->largest_block = max_size(program->largest_block, size);
    return (struct place){AREA_BLOCKS, offset};
}

struct view program_image(struct program *program, struct shape shape)
{
    int index;
    const struct place place = find_gap(program, shape_bytes(shape), &index);
    assert(program->block_count < MAX_BLOCKS);
    for (int i = program->block_count++; i > index; i--)
        program->blocks[i] = program->blocks[i - 1];
    program->blocks[index] = (struct block){.offset = place.offset, .size = shape_bytes(shape)};
    return view_at(place, shape);
}

static bool block_holds(struct block block, struct place place)
{
    return place.area == AREA_BLOCKS && place.offset >= block.offset &&
           place.offset < block.offset + block.size;
}

void program_keep(struct program *program, struct place place)
{
    for (int i = 0; i < program->block_count; i++)
        program->blocks[i].kept |= block_holds(program->blocks[i], place);
}

void program_release(struct program *program, struct place spared)
{
    int count = 0;
    for (int i = 0; i < program->block_count; i++) {
        if (program->blocks[i].kept || block_holds(program->blocks[i], spared))
            program->blocks[count++] = program->blocks[i];
    }
    program->block_count = count;
}

void *program_table(struct program *program, size_t size, struct place *place)
{
    size = align_up(size, TABLE_ALIGNMENT);
    if (program->table_bytes + size > (size_t)MAX_TABLE_MIB << 20) {
        error_set(program->error, ERROR_TOO_EXPENSIVE,
                  "the request needs more than %d MiB of weights and drawn text; ask for less",
                  MAX_TABLE_MIB);
        return NULL;
    }
    struct table *table = pool_alloc(program->pool, sizeof *table + size, program->error);
    if (!table)
        return NULL;
    table->older = program->tables;
    table->offset = program->table_bytes;
    table->size = size;
    program->tables = table;
    program->table_bytes += size;
    program->packed = NULL;
    *place = (struct place){AREA_TABLES, table->offset};
    return table->data;
}

bool program_link(struct program *program, void *pointer, struct place place)
{
    struct link *link = pool_alloc_raw(program->pool, sizeof *link, program->error);
    if (!link)
        return false;
    *link = (struct link){program->links, pointer, place};
    program->links = link;
    return true;
}

bool program_link_image(struct program *program, struct image *image, struct view view)
{
    *image =
        (struct image){NULL, view.stride, view.shape.width, view.shape.height, view.shape.channels};
    return program_link(program, (void *)&image->pixels, view.place);
}

void *program_link_table(struct program *program, void *pointer, size_t size)
{
    struct place place;
    void *table = program_table(program, size, &place);
    return table && program_link(program, pointer, place) ? table : NULL;
}

struct step *program_step(struct program *program, enum step_kind kind, const struct view *source,
                          const struct view *target)
{
    struct instruction *instruction =
        pool_alloc(program->pool, sizeof *instruction, program->error);
    if (!instruction)
        return NULL;
    instruction->clock = program->clock;
    *(program->last ? &program->last->next : &program->first) = instruction;
    program->last = instruction;

    struct step *step = &instruction->step;
    step->kind = kind;
    if ((source && !program_link_image(program, &step->source, *source)) ||
        (target && !program_link_image(program, &step->target, *target)))
        return NULL;

    /* Scratch is needed by this step alone, so it takes a gap without becoming a block. */
    const size_t scratch = step_scratch_bytes(step);
    int index;
    if (scratch > 0 &&
        !program_link(program, (void *)&step->scratch, find_gap(program, scratch, &index)))
        return NULL;
    return step;
}

double program_work(const struct program *program)
{
    double ms = 0;
    for (const struct instruction *at = program->first; at; at = at->next)
        ms += step_work(&at->step);
    return ms;
}

/* Copies the tables from offset `first` on into one piece. */
static const uint8_t *pack_tables(struct program *program, size_t first)
{
    if (first == 0 && program->packed)
        return program->packed;
    uint8_t *packed = pool_alloc_raw(program->pool, program->table_bytes - first, program->error);
    if (!packed)
        return NULL;
    for (struct table *table = program->tables; table && table->offset >= first;
         table = table->older)
        memcpy(packed + (table->offset - first), table->data, table->size);
    if (first == 0)
        program->packed = packed;
    return packed;
}

static bool write_tables(struct program *program, const struct machine *machine)
{
    const size_t first = program->table_bytes_written;
    if (first == program->table_bytes)
        return true;
    const uint8_t *packed = pack_tables(program, first);
    if (!packed)
        return false;
    machine->lane->backend->write(machine->lane, machine->areas[AREA_TABLES] + first, packed,
                                  program->table_bytes - first);
    program->table_bytes_written = program->table_bytes;
    return true;
}

bool program_run(struct program *program, const struct machine *machine)
{
    assert(program->block_bytes <= machine->block_bytes);
    assert(program->table_bytes <= machine->table_bytes);
    if (!write_tables(program, machine))
        return false;

    for (const struct link *link = program->links; link; link = link->next) {
        const void *address = machine->areas[link->place.area] + link->place.offset;
        memcpy(link->pointer, (const void *)&address, sizeof address);
    }

    struct lane *lane = machine->lane;
    for (struct instruction *at = program->last_run ? program->last_run->next : program->first; at;
         at = at->next) {
        lane->backend->run(lane, &at->step);
        if (!at->next || at->next->clock != at->clock)
            lane->backend->lap(lane, at->clock);
    }
    program->last_run = program->last;
    return true;
}

void program_rewind(struct program *program)
{
    program->last_run = NULL;
    program->table_bytes_written = 0;
}
