/* All that a job's headers decide, before any pixel is decoded. */
#pragma once

#include "engine/engine.h"

struct task {
    struct job *job;
    struct picture overlay; /* No frames if there is none. */
    struct plan **plans;    /* One for each frame. Neighbours of the same shape share theirs. */
    struct encode_options encodings[MAX_OUTPUTS];
    int frame_counts[MAX_OUTPUTS];
};

/* Fills `job->picture` and, unless that is all the job asks for, the task. */
bool task_prepare(struct task *task, struct job *job, const struct engine_settings *settings,
                  struct font *font, double images_per_second);

/* Whether the GPU's encoder can write this output. */
bool task_wants_plain_jpeg(const struct task *task, int output);

/* Rough milliseconds, good for choosing a device and for refusing what cannot end in time. */
double task_cost(const struct task *task, enum device device);
