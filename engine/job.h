/* One request's work and its outcome. */
#pragma once

#include <stdatomic.h>

#include "codec/codec.h"
#include "ops/plan.h"

enum device {
    DEVICE_AUTO,
    DEVICE_GPU,
    DEVICE_CPU
};

enum format_choice {
    CHOOSE_LIKE_INPUT, /* The input's format, unless that would lose something. */
    CHOOSE_STATED,     /* `encoding.format`. */
    CHOOSE_FOR_WEB,    /* `encoding.format` if the image fits it; else JPEG, or PNG with alpha. */
};

struct output_request {
    const char *name;
    struct chain chain;
    enum format_choice choice;
    struct encode_options encoding;
    bool lossless_given; /* If not, a lossless input stays lossless under CHOOSE_LIKE_INPUT. */
    struct value background;
};

struct request {
    struct bytes image;
    struct bytes overlay; /* Empty if there is none. */
    struct chain trunk;   /* Runs before each output's own chain. */
    struct value background;
    struct output_request outputs[MAX_OUTPUTS];
    int output_count;
    struct decode_options decoding; /* The engine fills in the limits and the deadline. */
    enum device device;
};

enum stage {
    STAGE_RECEIVE,
    STAGE_QUEUE,
    STAGE_UPLOAD,
    STAGE_DECODE,
    STAGE_KERNEL,
    STAGE_DOWNLOAD,
    STAGE_ENCODE,
    STAGE_TOTAL,
    STAGE_COUNT
};

struct output {
    enum format format;
    const char *encoder;
    struct shape shape;
    int frame_count;
    struct buffer file;
};

/* One pass through a request, on one device. */
struct result {
    const char *device; /* "gpu" or "cpu"; NULL if it did not run. */
    const char *decoder;
    struct output outputs[MAX_OUTPUTS];
    double ms[STAGE_COUNT];
    const struct op_time *op_times;
    int op_time_count;
};

enum job_kind {
    JOB_IMAGE,
    JOB_INFO,      /* Fills `picture` alone. */
    JOB_BENCHMARK, /* Fills `result` on the CPU and, where there is a GPU, `gpu_result` too. */
};

struct job {
    /* Set by the submitter. */
    enum job_kind kind;
    struct request request;
    struct pool pool;
    double receive_ms;
    void (*done)(struct job *job); /* Called once, on a worker, which then lets go of the job. */
    atomic_bool abandoned;         /* May be set at any time: nobody wants the outcome any more. */

    /* The outcome. */
    struct error error; /* ERROR_NONE on success. */
    struct warnings warnings;
    int worker;
    struct picture picture;
    struct result result;
    struct result gpu_result;
    int largest_difference; /* Between a benchmark's two sets of pixels. */

    /* The engine's own. */
    struct engine *engine;
    struct job *next;
    double submitted_at, deadline;
    bool heavy;
    size_t charged_bytes;
};

/* Frees what the job holds, whether or not it was submitted. All zero is an empty job. */
void job_clear(struct job *job);

/* Counts `size` bytes of unsent reply against host_memory, in place of what was counted before. */
void job_charge_reply(struct job *job, size_t size);

/* Fails, with the job's own error, if its client has left or its time is up. */
bool job_still_wanted(struct job *job);
void result_clear(struct result *result);
