/*
 * What plans and the CPU's steps promise the engine: to stop in time, and to keep to their memory.
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "api/request/chain.h"
#include "cpu/cpu.h"
#include "cpu/steps.h"
#include "ops/deep/passes.h"
#include "ops/font.h"
#include "ops/plan.h"
#include "tests/unit/dice.h"

static struct font *font;
static struct lane *lane;
static const struct backend *cpu_backend;
static struct backend watching_backend;
static struct error error;

static int checks_left;        /* Until the running step is told to stop. */
static int checks_for_a_step;  /* What each step starts with. */
static unsigned stopped_kinds; /* A bit for each kind of step. */
static size_t most_room, compared_steps;

static bool count_check(const struct deadline *deadline, struct error *failure)
{
    (void)deadline;
    most_room = max_size(most_room, ((struct cpu_lane *)lane)->room_size);
    return --checks_left != 0 || error_set(failure, ERROR_TIMEOUT, "stop");
}

/* Forgets that a step was stopped, so that the later ones run too. */
static void run_watched(struct lane *base, const struct step *step)
{
    checks_left = checks_for_a_step;
    cpu_backend->run(base, step);
    if (!cpu_backend->wait(base, &(struct error){0}))
        stopped_kinds |= 1U << step->kind;
    checks_left = -1;
}

static int open_lane(void **state)
{
    (void)state;
    static const struct deadline deadline = {INFINITY, count_check};
    font = font_open(DEFAULT_FONT, &error);
    lane = cpu_lane_open(&error);
    if (!font || !lane)
        return -1;
    cpu_backend = lane->backend;
    watching_backend = *cpu_backend;
    watching_backend.run = run_watched;
    *lane = (struct lane){.backend = &watching_backend, .deadline = &deadline};
    return 0;
}

static int close_lane(void **state)
{
    (void)state;
    cpu_lane_close(lane);
    font_close(font);
    return 0;
}

/* Plans and runs a chain on a black image, which is its overlay too. */
static bool run_chain(const char *ops, struct shape shape, size_t pool_limit)
{
    struct pool own = {0}, limited = {.limit = pool_limit};
    struct warnings warnings = {0};
    struct branch branch = {.depth.most = SAMPLE_FLOAT};
    assert_true(chain_from_text(ops, &own, &branch.chain, &error));
    const struct source source = {.shape = shape, .orientation = 1, .most = {.shrink = 1}};
    const struct plan_input input = {.image = source,
                                     .overlay = &source,
                                     .branches = &branch,
                                     .branch_count = 1,
                                     .max_pixels = UINT32_MAX,
                                     .font = font};

    struct plan *plan = plan_make(&input, &limited, &warnings, &error);
    uint8_t *memory = plan ? calloc(1, shape_bytes(shape) + plan->workspace_bytes) : NULL;
    const struct image image = image_at(memory, shape);
    struct image result;
    const bool ok = memory && plan_run(plan, lane, memory + shape_bytes(shape), image, image, NULL,
                                       &result, &error);
    free(memory);
    pool_free(&limited);
    pool_free(&own);
    return ok;
}

static void every_step_checks_the_deadline_on_every_shape(void **state)
{
    (void)state;
    static const struct shape shapes[] = {{1, 1200000, 1},
                                          {1200000, 1, 1},
                                          {1100, 1100, 1},
                                          {1, 1200000, 1, SAMPLE_16},
                                          {1200000, 1, 1, SAMPLE_FLOAT}};
    static const char *const chains[] = {
        "pad:left=1",        "blend",     "pixelate:size=2", "warp:matrix=1,0,1,0,1,0",
        "blur:sigma=1",      "bilateral", "median",          "erode",
        "convolve:kernel=2", "dilate",    "sobel",           "canny",
        "equalize",          "trim"};
    checks_for_a_step = 3;
    for (size_t s = 0; s < COUNT_OF(shapes); s++) {
        stopped_kinds = 0;
        for (size_t i = 0; i < COUNT_OF(chains); i++)
            assert_true(run_chain(chains[i], shapes[s], 0));
        assert_int_equal(stopped_kinds, (1U << STEP_KIND_COUNT) - 1);
    }
}

static void steps_take_little_memory_of_their_own(void **state)
{
    (void)state;
    static const struct {
        const char *ops;
        struct shape shape;
    } cases[] = {
        {"resize:width=4:height=1:fit=fill", {80000, 2, 4}},
        {"resize:width=16:height=4:fit=fill", {16, 80000, 4}},
        {"resize:width=20:height=1:fit=fill", {13000, 2, 4}},
        {"resize:width=64:height=2:fit=fill", {64, 1300, 4}},
        {"blur:sigma=100", {700, 700, 4}},
        {"erode:radius=100", {600, 500, 4}},
        {"bilateral:diameter=97", {600, 300, 4}},
    };
    checks_for_a_step = 3;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_true(run_chain(cases[i].ops, cases[i].shape, 0));
    assert_in_range(most_room, 1 << 20, 8 << 20);
}

/* Runs the step on noise, and then again pixel by pixel, as the GPU does. */
static void compare_with_passes(struct lane *base, const struct step *step)
{
    const struct image source = step->source, target = step->target;
    for (int y = 0; y < source.height; y++) {
        for (int i = 0; i < source.width * source.channels; i++)
            deep_store_sample(image_row(source, y), source.sample, i,
                              (float)roll(-20000, 120000) / 100000);
    }
    cpu_backend->run(base, step);

    struct step plain = *step;
    plain.target = image_at(malloc(shape_bytes(image_shape(target))), image_shape(target));
    const struct deep_passes passes = step_passes(step);
    for (const struct deep_pass *pass = passes.list; pass < passes.list + passes.count; pass++) {
        for (int i = 0; i < pass->width * pass->height; i++)
            pass_run(pass->kind, &plain, source, i % pass->width, i / pass->width);
    }
    for (int y = 0; y < target.height; y++)
        assert_memory_equal(image_row(target, y), image_row(plain.target, y),
                            shape_row_bytes(image_shape(target)));
    free(plain.target.pixels);
    compared_steps++;
}

/* A step's images may differ in their samples, so each is narrowed to 8 bits in turn. */
static void run_compared(struct lane *base, const struct step *step)
{
    struct step from_bytes = *step, to_bytes = *step;
    from_bytes.source.sample = to_bytes.target.sample = SAMPLE_8;
    compare_with_passes(base, &from_bytes);
    compare_with_passes(base, &to_bytes);
    compare_with_passes(base, step);
}

static void deep_steps_equal_their_definition(void **state)
{
    (void)state;
    static const struct shape sizes[] = {{1, 40}, {5, 3}, {531, 19}};
    static const char *const chains[] = {"blur:sigma=2.5",
                                         "resize:width=7:height=9:fit=fill",
                                         "resize:width=601:height=5:fit=fill",
                                         "flip,adjust:contrast=2:saturation=3:gamma=2,flatten",
                                         "rotate:angle=90,threshold:level=99",
                                         "flip:direction=vertical,crop:width=1:height=2,invert",
                                         "rotate:angle=270,gray"};
    watching_backend.run = run_compared;
    for (size_t i = 0; i < 8 * COUNT_OF(sizes); i++) {
        struct shape shape = sizes[i / 8];
        shape.channels = 1 + (int)i % 4;
        shape.sample = i % 8 < 4 ? SAMPLE_16 : SAMPLE_FLOAT;
        for (size_t c = 0; c < COUNT_OF(chains); c++)
            assert_true(run_chain(chains[c], shape, 0));
    }
    watching_backend.run = run_watched;
    assert_true(compared_steps >= 3 * 8 * COUNT_OF(sizes) * COUNT_OF(chains));
}

static void a_plan_fails_cleanly_wherever_its_pool_runs_out(void **state)
{
    (void)state;
    static const char *const chains[] = {
        "text:text=Ag,blend:scale=0.5:tile=true,pad:left=1,rotate:angle=9,flatten,blur:sigma=13",
        "trim,resize:width=9:height=7:fit=cover:gravity=smart,pixelate:size=2:region=1,1,3,3",
        "adjust:gamma=2:hue=9,equalize,bilateral:diameter=3,convolve:kernel=2,sharpen,dilate,"
        "canny"};
    checks_for_a_step = -1;
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        size_t limit = 16;
        for (error.code = ERROR_NONE; !run_chain(chains[i], (struct shape){24, 24, 4}, limit);
             limit += 16, error.code = ERROR_NONE)
            assert_int_equal(error.code, ERROR_OVERLOADED);
        assert_true(limit > 1000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_step_checks_the_deadline_on_every_shape),
        cmocka_unit_test(steps_take_little_memory_of_their_own),
        cmocka_unit_test_setup(deep_steps_equal_their_definition, seed),
        cmocka_unit_test(a_plan_fails_cleanly_wherever_its_pool_runs_out),
    };
    return cmocka_run_group_tests(tests, open_lane, close_lane);
}
