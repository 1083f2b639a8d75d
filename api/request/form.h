/* Finds the images and the fields in a request's body, raw or multipart/form-data. */
#pragma once

#include "api/request/fields.h"

/* Views into the body. */
struct form {
    struct bytes image;
    struct bytes overlay; /* Empty if there is none. */
};

/* Takes the files of a form that may hold many. */
struct form_files {
    /* `name` is the part's filename, or its name if it has none. It lasts for this call only. */
    bool (*add)(struct form_files *files, const char *name, struct bytes content,
                struct error *error);
    int most;             /* Parts beyond those of an ordinary form. */
    struct bytes overlay; /* The one file that is not added. Empty if there is none. */
};

bool form_is_multipart(const char *content_type);
/* For a body that is multipart. */
bool form_read_files(struct bytes body, const char *content_type, struct pool *pool,
                     struct form_files *files, struct fields *fields, struct error *error);

/* `content_type` may be NULL. The fields' strings are copied into `pool`. */
bool form_read(struct bytes body, const char *content_type, struct pool *pool, struct form *form,
               struct fields *fields, struct error *error);
