/* The replies that hold a job's outputs and its metadata together. Each copies the outputs. */
#pragma once

#include <cJSON.h>

#include "api/reply/reply.h"
#include "api/request/options.h"

/* `form` is any but REPLY_IMAGE, and `meta` comes from report_images(). */
bool bundle_make(const struct job *job, const cJSON *meta, enum reply_form form,
                 struct reply *reply, struct error *error);
