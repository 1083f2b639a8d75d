/* Finds the images and the fields in a request's body, raw or multipart/form-data. */
#pragma once

#include "api/request/fields.h"

/* Views into the body. */
struct form {
    struct bytes image;
    struct bytes overlay; /* Empty if there is none. */
};

/* `content_type` may be NULL. The fields' strings are copied into `pool`. */
bool form_read(struct bytes body, const char *content_type, struct pool *pool, struct form *form,
               struct fields *fields, struct error *error);
