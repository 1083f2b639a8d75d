/*
 * One try at a job: read its headers and plan it, choose its coders, lay out its memory, run it.
 *
 * Nothing of an attempt outlives it but what it notes in the job. So a job that must wait, or whose
 * coder declines, holds no memory meanwhile: it simply gets a new attempt.
 */
#pragma once

#include "engine/engine.h"

struct decoder_choice {
    const struct decoder *decoder;
    int rank; /* Its place in the line. */
    struct needs needs;
};

struct encoder_choice {
    const struct encoder *encoder;
    int rank;
    struct needs needs;
};

/* The coders that a job would have on one device. */
struct coders {
    enum device device;
    struct decoder_choice inputs[MAX_INPUTS];
    struct encoder_choice outputs[MAX_OUTPUTS];
    double ms; /* The whole job's: good for choosing a device, and for refusing the hopeless. */
};

struct input {
    struct decoding decoding;
    struct image *frames; /* On the host, unless its decoder is on the lane. */
    void *on_device;      /* Room for one frame. */
};

struct output_frames {
    struct encoding encoding;
    struct image *frames;
};

struct attempt {
    struct job *job;
    struct pool *pool;

    /* From attempt_prepare(). */
    struct picture overlay;
    bool keeps_pixel_aspect; /* See job_keeps_pixel_aspect(). */
    struct plan **plans;     /* One for each frame. Neighbours of the same shape share theirs. */
    struct input inputs[MAX_INPUTS]; /* The image, and then any overlay. */
    int input_count;
    struct output_frames outputs[MAX_OUTPUTS];

    struct coders coders; /* From coders_choose(). */
    struct image *kept;   /* If set, gets a copy of each output's first frame, in the pool. */
    void *workspace;      /* From attempt_lay_out(). */
};

/*
 * Fills `job->picture` and, unless that is all that the job asks for, plans the job. `common` has
 * the fields that do not come from the request.
 */
bool attempt_prepare(struct attempt *attempt, const struct engine_settings *settings,
                     struct plan_input common);

/* Takes the first coder in each line that has not declined, and that takes its image. */
void coders_choose(const struct attempt *attempt, enum device device, struct coders *coders);

struct footprint {
    size_t block;  /* One piece of the host's memory. */
    size_t device; /* One piece of the card's. */
    size_t heap;   /* What the plans and the coders are yet to allocate, but for the files. */
    size_t files;
};

/* Places every image and scratch in the two pieces. With NULL for them, it only measures. */
struct footprint attempt_lay_out(struct attempt *attempt, uint8_t *block, uint8_t *device);

/* On the CPU, a lone frame is encoded from where the plan left it. */
static inline bool attempt_copies_output(const struct attempt *attempt, int output)
{
    return attempt->coders.device == DEVICE_GPU ? !attempt->coders.outputs[output].encoder->finish
                                                : attempt->job->picture.frame_count > 1;
}

enum run_end {
    RUN_DONE,
    RUN_FAILED,     /* The job's error says why. */
    RUN_DECLINED,   /* By a coder, as the job now notes. */
    RUN_LANE_FAILED /* The job's error says how. */
};

/* Decodes, runs the plans and encodes. The lane is idle afterwards, however it ends. */
enum run_end attempt_run(struct attempt *attempt, struct lane *lane, struct result *result);
