/* The engine on a pretended GPU that fails. These definitions displace the back end's own. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib.h>
#include <semaphore.h>
#include <string.h>

#include "cpu/cpu.h"
#include "engine/engine.h"
#include "gpu/gpu.h"
#include "ops/font.h"

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum fault {
    HEALTHY,
    PASSING, /* Until the lane recovers. */
    LASTING
};

static _Atomic enum fault fault;
static const struct backend *cpu_backend;
static struct backend faulty_backend;

static bool wait_or_fail(struct lane *lane, struct error *error)
{
    return cpu_backend->wait(lane, error) &&
           (fault == HEALTHY || error_set(error, ERROR_INTERNAL, "an injected fault"));
}

bool gpu_open(struct gpu *gpu, int index, size_t memory_size, struct error *error)
{
    *gpu = (struct gpu){.name = "pretended", .memory = g_malloc(1 << 22), .memory_size = 1 << 22};
    return true;
}

void gpu_close(struct gpu *gpu)
{
    g_free(gpu->memory);
}

bool gpu_pin(void *memory, size_t size, struct error *error)
{
    return true;
}

void gpu_unpin(void *memory)
{
}

struct lane *gpu_lane_open(const struct gpu *gpu, struct error *error)
{
    struct lane *lane = cpu_lane_open(error);
    cpu_backend = lane->backend;
    faulty_backend = *cpu_backend;
    faulty_backend.name = "gpu";
    faulty_backend.wait = wait_or_fail;
    lane->backend = &faulty_backend;
    return lane;
}

void gpu_lane_close(struct lane *lane)
{
    cpu_lane_close(lane);
}

void gpu_lane_adopt(struct lane *lane)
{
}

bool gpu_lane_recover(struct lane *lane)
{
    if (fault == PASSING)
        fault = HEALTHY;
    return fault == HEALTHY;
}

/* The start tries the formats that have a coder, so this GPU has one. It takes nothing. */
static bool takes_nothing(const struct decoding *decoding, struct needs *needs)
{
    return false;
}

const struct decoder *gpu_decoder_for(const struct format *format)
{
    static const struct decoder decoder = {.takes = takes_nothing};
    return format == &jpeg_format ? &decoder : NULL;
}

const struct encoder *gpu_encoder_for(const struct format *format)
{
    return NULL;
}

static size_t conclude(struct job *job)
{
    return result_file_bytes(&job->result);
}

static sem_t finished;

static void on_done(struct job *job)
{
    sem_post(&finished);
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

static struct engine *start(enum device device, struct error *error)
{
    const struct engine_settings settings = {
        .device = device,
        .workers = 2,
        .host_memory = 64 << 20,
        .queue_size = 4,
        .max_pixels = 1000000,
        .request_timeout = 60,
        .input_formats = ~0U,
        .font = DEFAULT_FONT,
    };
    return engine_start(&settings, error);
}

/* Asks for a copy on the GPU, and checks the result, where it was made and the warning. */
static void assert_served(struct engine *engine, const char *device, const char *warning)
{
    static const char file[] = "P5\n3 2\n255\nabcdef";
    struct job job = {
        .request = {.image = {(const uint8_t *)file, strlen(file)},
                    .output_count = 1,
                    .device = DEVICE_GPU},
        .conclude = conclude,
        .done = on_done,
    };
    struct error error;
    assert_true(engine_submit(engine, &job, &error));
    sem_wait(&finished);

    assert_int_equal(job.error.code, ERROR_NONE);
    const struct buffer *result = &job.result.outputs[0].file;
    assert_memory_equal(result->data + result->size - 6, "abcdef", 6);
    assert_string_equal(job.result.device, device);
    assert_string_equal(job.warnings.text[0], warning);
    job_clear(&job);
}

static void after_a_passing_fault_the_gpu_serves_again(void **state)
{
    (void)state;
    struct error error;
    fault = HEALTHY;
    struct engine *engine = start(DEVICE_GPU, &error);
    assert_served(engine, "gpu", "");
    fault = PASSING;
    assert_served(engine, "cpu", "ran on the CPU: an injected fault");
    assert_served(engine, "gpu", "");

    const struct engine_stats stats = engine_stats(engine);
    assert_false(stats.gpu_lost);
    assert_int_equal(stats.cpu_fallbacks, 1);
    assert_int_equal(stats.gpu_memory.used + stats.host_memory.used, 0);
    engine_stop(engine);
}

static void after_a_lasting_fault_the_cpu_serves_and_the_loss_is_told(void **state)
{
    (void)state;
    struct error error;
    fault = HEALTHY;
    struct engine *engine = start(DEVICE_GPU, &error);
    fault = LASTING;
    assert_served(engine, "cpu", "ran on the CPU: an injected fault");
    assert_served(engine, "cpu", "ran on the CPU: the GPU is lost");
    assert_true(engine_stats(engine).gpu_lost);
    engine_stop(engine);
}

static void a_gpu_that_fails_at_the_start_is_not_used(void **state)
{
    (void)state;
    struct error error;
    fault = LASTING;
    assert_null(start(DEVICE_GPU, &error));
    assert_string_equal(error.detail, "device is gpu, but an injected fault");

    struct engine *engine = start(DEVICE_AUTO, &error);
    assert_string_equal(engine_stats(engine).device, "cpu");
    assert_string_equal(engine_stats(engine).device_note, "an injected fault");
    engine_stop(engine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_a_passing_fault_the_gpu_serves_again),
        cmocka_unit_test(after_a_lasting_fault_the_cpu_serves_and_the_loss_is_told),
        cmocka_unit_test(a_gpu_that_fails_at_the_start_is_not_used),
    };
    sem_init(&finished, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
