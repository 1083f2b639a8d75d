/* The route /v1/batch: reads its request, gathers each image's outcome, and makes one reply. */
#pragma once

#include "api/batch/files.h"
#include "api/batch/stack.h"
#include "api/reply/reply.h"
#include "api/request/request.h"
#include "engine/batch.h"

/* One of an image's outputs, as it waits for the reply. */
struct batch_result {
    char *name;
    const char *media_type;
    struct buffer file;
};

struct batch_request {
    struct batch batch;
    const char *id;
    struct batch_files files;
    enum reply_form reply_form;
    bool names_outputs; /* Its spec has `outputs`. */

    struct buffer *entries;       /* For each image, its member of `images` as JSON. */
    struct batch_result *results; /* For each image, one for each output. */
    struct stack *stacks;         /* With stack=true these take their place: one for each output. */
};

/* Reads the body and the fields, and makes `job` a batch that lives in its pool. */
bool batch_request_read(struct job *job, struct request_reader *reader, struct bytes body,
                        const char *content_type, const char *id);

/* The batch's `take`. */
bool batch_take_outcome(struct batch *batch, int index, struct job *image, struct error *error);
/* For a batch that has ended without an error of its own. */
bool batch_reply(struct job *job, struct reply *reply, struct error *error);
/* For any batch that has ended. Its reply has its own copy of what this frees. */
void batch_free_results(struct job *job);
