/* A finished job's outcome as JSON. The JSON borrows the job's strings and `id`. */
#pragma once

#include <cJSON.h>

#include "engine/job.h"

extern const char *const stage_names[STAGE_COUNT];

/* The metadata that goes with an image. */
cJSON *report_images(const struct job *job, const char *id);
/* Adds the same members to an object. */
void report_add_images(cJSON *json, const struct job *job, const char *id);
cJSON *report_info(const struct job *job);
cJSON *report_benchmark(const struct job *job, const char *id);
