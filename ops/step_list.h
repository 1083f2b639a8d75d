/*
 * A list of steps, and the memory that they use.
 *
 * The list is written before its memory exists. So it holds places, not addresses, and fills in
 * its steps' pointers each time it runs.
 */
#pragma once

#include "image/pool.h"
#include "ops/lane.h"
#include "ops/operation.h"
#include "ops/step.h"

enum area {
    AREA_IMAGE,
    AREA_OVERLAY,
    AREA_BLOCKS, /* Intermediates and results, at the start of the workspace. */
    AREA_TABLES, /* What the host has computed, after them. */
    AREA_COUNT
};

/* An address in lane memory that does not exist yet. */
struct place {
    enum area area;
    size_t offset;
};

/* An image whose pixels are given by a place. */
struct view {
    struct place place;
    size_t stride;
    struct shape shape;
};

/* Enough for two kept images for each output, and the few that one operation uses. */
enum {
    MAX_BLOCKS = 2 * MAX_OUTPUTS + 16
};

struct block {
    size_t offset, size;
    bool kept;
};

struct frame_feed;

/* Where the steps run: the lane, and the address of each area. */
struct run_context {
    struct lane *lane;
    const struct frame_feed *feed; /* Or NULL. */
    uint8_t *areas[AREA_COUNT];
    size_t block_bytes, table_bytes;
};

struct step_list {
    struct pool *pool;
    struct error *error;
    double *clock; /* Where the steps that are added from now on count their time. */

    struct step_entry *first, *last;
    struct step_entry *last_run;
    double unchecked_work; /* Queued since the deadline was last checked, as steps_work(). */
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

/* Reserves an image until the next steps_release(). */
struct view steps_image(struct step_list *steps, struct shape shape);
/* Exempts the block that holds `place`, if one does, from every release. */
void steps_keep(struct step_list *steps, struct place place);
/* Lets later steps reuse all blocks but the kept ones and the one that holds `spared`. */
void steps_release(struct step_list *steps, struct place spared);

/* Adds a zeroed table, and returns the host's copy to be filled. */
void *steps_table(struct step_list *steps, size_t size, struct place *place);
/* Has a step's pointer, whose address is `pointer`, set to `place` before every run. */
bool steps_link(struct step_list *steps, void *pointer, struct place place);
bool steps_link_image(struct step_list *steps, struct image *image, struct view view);
/* Adds a table and links it. */
void *steps_link_table(struct step_list *steps, void *pointer, size_t size);

/* Adds a step with its images and scratch. The caller fills in the rest. */
struct step *steps_add(struct step_list *steps, enum step_kind kind, const struct view *source,
                       const struct view *target);

/* Roughly, the milliseconds that one CPU core needs. */
double steps_work(const struct step_list *steps);

/* Queues the steps that have not run since they were added or rewound. */
bool steps_run(struct step_list *steps, const struct run_context *context);

/* Makes all the steps run again, in a workspace that still holds the tables. */
void steps_rewind(struct step_list *steps);
/* The same, but the tables are written again too. */
void steps_restart(struct step_list *steps);

struct view view_at(struct place place, struct shape shape);
struct image context_image(const struct run_context *context, struct view view);
