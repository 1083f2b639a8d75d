/*
 * A list of steps, and the memory that they use.
 *
 * A program is written before its memory exists. So it holds places, not addresses, and fills in
 * its steps' pointers each time it runs.
 */
#pragma once

#include "image/pool.h"
#include "ops/lane.h"
#include "ops/step.h"

enum area {
    AREA_IMAGE,
    AREA_OVERLAY,
    AREA_BLOCKS, /* Intermediates and results, at the start of the workspace. */
    AREA_TABLES, /* What the host has computed, after them. */
    AREA_COUNT
};

struct place {
    enum area area;
    size_t offset;
};

/* An image at a place. */
struct view {
    struct place place;
    size_t stride;
    struct shape shape;
};

/* Each output may keep two images, and one operation needs only a few more. */
enum {
    MAX_BLOCKS = 48
};

struct block {
    size_t offset, size;
    bool kept;
};

struct frame_feed;

/* The memory of one run. */
struct machine {
    struct lane *lane;
    const struct frame_feed *feed; /* Or NULL. */
    uint8_t *areas[AREA_COUNT];
    size_t block_bytes, table_bytes;
};

struct program {
    struct pool *pool;
    struct error *error;
    double *clock; /* Takes the time of the steps added from now on. */

    struct instruction *first, *last;
    struct instruction *last_run;
    struct link *links;

    struct block blocks[MAX_BLOCKS]; /* Those in use, by offset. */
    int block_count;
    size_t block_bytes;
    size_t largest_block;

    struct table *tables; /* The newest first. */
    size_t table_bytes;
    size_t table_bytes_written;
    const uint8_t *packed; /* All the tables in one piece, once they have been written so. */
};

/* Reserves an image until the next program_release(). */
struct view program_image(struct program *program, struct shape shape);
/* Exempts the block that holds `place`, if one does, from every release. */
void program_keep(struct program *program, struct place place);
/* Lets later steps reuse all blocks but the kept ones and the one that holds `spared`. */
void program_release(struct program *program, struct place spared);

/* Adds a zeroed table, and returns the host's copy to be filled. */
void *program_table(struct program *program, size_t size, struct place *place);
/* `pointer` is the address of a pointer in a step, which will point at `place`. */
bool program_link(struct program *program, void *pointer, struct place place);
bool program_link_image(struct program *program, struct image *image, struct view view);
/* Adds a table and links it. */
void *program_link_table(struct program *program, void *pointer, size_t size);

/* Adds a step with its images and scratch. The caller fills in the rest. */
struct step *program_step(struct program *program, enum step_kind kind, const struct view *source,
                          const struct view *target);

/* Roughly, the milliseconds that one CPU core needs. */
double program_work(const struct program *program);

/* Queues the steps that have not run since they were added, or since program_rewind(). */
bool program_run(struct program *program, const struct machine *machine);
void program_rewind(struct program *program);

struct view view_at(struct place place, struct shape shape);
struct image machine_image(const struct machine *machine, struct view view);
