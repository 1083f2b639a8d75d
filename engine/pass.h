/* One pass through a task on one lane: decode, run the plan, encode. */
#pragma once

#include "engine/memory.h"
#include "engine/task.h"

enum pass_outcome {
    PASS_DONE,
    PASS_FAILED,       /* The job's error says why. */
    PASS_JPEG_REFUSED, /* The GPU's decoder met a flaw in the file. */
    PASS_TOO_BIG,      /* For the GPU's memory budget. */
    PASS_GPU_FAULT,
};

struct pass_options {
    struct lane *lane;
    bool on_gpu;
    bool host_decodes;  /* Even what the GPU could. */
    struct image *kept; /* If set, gets a copy of each output's first frame, in the job's pool. */
};

/* After any outcome but PASS_DONE, `result` holds nothing and the task must be prepared anew. */
enum pass_outcome pass_run(const struct task *task, struct pass_options options,
                           struct memory *memory, struct result *result);
