/* One output of all the images of a batch, as one array with the images along its first axis. */
#pragma once

#include "api/batch/files.h"
#include "engine/batch.h"

struct stack {
    const struct output_request *output;
    const char *file_name;
    int count;
    struct shape *shapes; /* Of each image. */

    pthread_mutex_t lock; /* For the first image to end, which sets the next two. */
    struct shape shape;
    struct buffer file;
};

/* One for each of the request's outputs, which must all be npy. The caller frees their files. */
struct stack *stacks_new(const struct request *request, int count, struct pool *pool,
                         struct error *error);

/* Workers may call this at once. `batch` counts the array's memory `copies` times. */
bool stack_add(struct stack *stack, int index, const struct output *output, struct batch *batch,
               size_t copies, struct error *error);

/* Once all are added. Fails, and names the image, if one differs in size from the first. */
bool stack_check(const struct stack *stack, const struct batch_files *files, struct error *error);
