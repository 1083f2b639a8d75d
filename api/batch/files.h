/* Finds a batch's files in a request's body, which is a tar or a form. */
#pragma once

#include "api/request/fields.h"

enum {
    MAX_BATCH_FILES = 1024
};

struct batch_file {
    const char *name; /* As it was sent, and so any bytes. */
    struct bytes content;
    const char *fault; /* Why it cannot be used, or NULL. */
};

/* The contents are views into the body. All else is in the pool. */
struct batch_files {
    struct batch_file *items;
    int count;
    struct bytes overlay; /* Empty if there is none. */
    bool from_form;
};

/* `content_type` may be NULL. A form's other fields are added to `fields`. */
bool batch_files_read(struct bytes body, const char *content_type, struct pool *pool,
                      struct batch_files *files, struct fields *fields, struct error *error);

/* Sets `fault` for each file whose results would be written outside a folder. */
void batch_files_check_names(struct batch_files *files);
/* Sets `fault` for each file whose results would be written over those of an earlier one. */
void batch_files_check_repeats(struct batch_files *files);
