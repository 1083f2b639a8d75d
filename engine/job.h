/* One request's work and its outcome. */
#pragma once

#include <stdatomic.h>

#include "codec/choice.h"
#include "codec/coder.h"
#include "engine/reservation.h"
#include "ops/plan.h"

enum device {
    DEVICE_AUTO,
    DEVICE_GPU,
    DEVICE_CPU
};

struct output_request {
    const char *name;
    struct chain chain;
    struct encode_wish wish;
    size_t max_bytes; /* Of its file, or 0. */
    struct value background;
};

struct request {
    struct bytes image;
    struct bytes overlay; /* Empty if there is none. */
    struct chain trunk;   /* Runs before each output's own chain. */
    struct value background;
    struct output_request outputs[MAX_OUTPUTS];
    int output_count;
    struct decode_options decoding; /* The engine fills in the limits. */
    enum device device;
};

enum stage {
    STAGE_RECEIVE,
    STAGE_FETCH,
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
    const struct format *format;
    const char *encoder;
    struct shape shape;
    int frame_count;
    struct transform transform; /* Of its first frame. */
    int quality;                /* That max_bytes has chosen, or 0. */
    struct buffer file;
};

/* What an attempt on one device has made. */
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

/* A job's standing with the queue; see queue.h. */
struct turn_state {
    bool heavy;
    bool overruns; /* It is light, runs longer than its estimate, and found no heavy place. */
    bool yielded;  /* It has been told to stop, and is to wait for such a place. */
};

struct job {
    /* Set by the submitter. */
    enum job_kind kind;
    struct request request;
    struct pool pool; /* For the request's own small allocations. */
    double receive_ms, fetch_ms;
    bool reply_copies_files; /* `conclude` will copy them, so room for that is reserved too. */
    /* May be NULL. Called on a worker once `picture` is known; it sets `error` to refuse that. */
    bool (*check_picture)(struct job *job);
    /*
     * Called on a worker, to build the reply. Returns the bytes that are then left to count against
     * host_memory until job_clear(). Only during this call are `picture` and the results' names and
     * times valid.
     */
    size_t (*conclude)(struct job *job);
    void (*done)(struct job *job); /* Called after that, when the worker has let go of the job. */
    atomic_bool abandoned;         /* May be set at any time: nobody wants the outcome any more. */
    struct batch *batch;           /* If set, the request is run on its images; see batch.h. */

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
    struct job *whole; /* The batch's job, if this is for one of its images. */
    struct job *next;
    double submitted_at, overruns_at;
    struct deadline deadline;
    struct turn_state turn;
    struct reservation reservation;

    /* What earlier attempts have learnt. */
    struct amount wanted;  /* More than was free. */
    size_t planning_bytes; /* What the headers and the plans may take. */
    uint8_t first_decoders[MAX_INPUTS], first_encoders[MAX_OUTPUTS]; /* Past any that declined. */
    bool left_gpu, gpu_failed;
};

/* Frees what the job holds, whether or not it was submitted. All zero is an empty job. */
void job_clear(struct job *job);

/* Fails once the job, or the batch that it is part of, is abandoned. */
bool job_has_client(const struct job *job, struct error *error);
/* The `still_wanted` of a job's deadline. */
bool job_still_wanted(const struct deadline *deadline, struct error *error);

size_t result_file_bytes(const struct result *result);
/* Leaves the rest of the result as it is. */
void result_free_files(struct result *result);
void result_clear(struct result *result);
