/* The replies that hold outputs and their metadata together. Each copies the outputs. */
#pragma once

#include <cJSON.h>

#include "api/reply/reply.h"
#include "api/request/options.h"

/* Its names may hold any bytes. */
struct bundle_file {
    const char *field; /* Its name as a part of a form. */
    const char *name;
    const char *media_type;
    struct bytes content;
};

/* `form` is any but REPLY_IMAGE, and `meta` comes from report_images(). */
bool bundle_make(const struct job *job, const cJSON *meta, enum reply_form form,
                 struct reply *reply, struct error *error);

/* The text of the metadata and then the files, as REPLY_TAR or REPLY_MULTIPART. */
bool bundle_files(struct bytes meta, const struct bundle_file *files, int count,
                  enum reply_form form, struct reply *reply, struct error *error);
/* Bounds the headers and the padding around a file of that name. */
size_t bundle_overhead(const char *name);

/* Prints `meta`, with each output's file in base64 as its `data`. */
bool bundle_append_json(struct buffer *out, const cJSON *meta, const struct output *outputs,
                        struct error *error);
