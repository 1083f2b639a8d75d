/* The arena, the memory budgets, the queue and the rate counter. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib.h>

#include "engine/memory.h"
#include "engine/queue.h"
#include "engine/rate.h"
#include "image/clock.h"

enum {
    GRAINS = 101,
    PARTS = 80
};

/* The lowest run of free grains that is long enough, found the slow way; or -1. */
static int lowest_fit(const bool *used, int length)
{
    for (int end = 0, run = 0; end < GRAINS; end++) {
        run = used[end] ? 0 : run + 1;
        if (run == length)
            return end + 1 - length;
    }
    return -1;
}

static void the_arena_gives_the_lowest_part_that_fits(void **state)
{
    (void)state;
    g_autofree uint8_t *base = g_malloc((size_t)GRAINS * ARENA_GRAIN);
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    struct arena arena;
    struct error error;
    assert_true(arena_init(&arena, base, (size_t)GRAINS * ARENA_GRAIN, &error));

    bool used[GRAINS] = {0};
    uint8_t *parts[PARTS] = {0};
    for (int round = 0; round < 20000; round++) {
        const int i = g_rand_int_range(dice, 0, PARTS);
        const size_t size = i % 8 ? 1 : (size_t)i * ARENA_GRAIN / 5 + 1;
        const int length = divide_up((int)size, ARENA_GRAIN);
        const bool taking = !parts[i];
        const int first = taking ? lowest_fit(used, length) : (int)(parts[i] - base) / ARENA_GRAIN;
        if (taking) {
            parts[i] = arena_take(&arena, size);
            assert_ptr_equal(parts[i], first < 0 ? NULL : base + first * ARENA_GRAIN);
        } else {
            arena_give(&arena, parts[i], size);
            parts[i] = NULL;
        }
        for (int grain = 0; first >= 0 && grain < length; grain++)
            used[first + grain] = taking;
    }
    arena_destroy(&arena);
}

static bool reserves_at_once(struct memory *memory, size_t size)
{
    struct reservation reservation = {0};
    const bool reserved = memory_try(memory, &reservation, (struct amount){.host = size});
    memory_keep_only(memory, &reservation, 0);
    return reserved;
}

static void *wait_for_most(void *memory)
{
    static struct reservation reservation;
    const struct deadline deadline = {.at = clock_ms() + 60e3};
    return GINT_TO_POINTER(memory_await(memory, &reservation, (struct amount){.host = 7000},
                                        &deadline, &(struct error){0}));
}

static void only_small_jobs_pass_one_that_waits_for_memory(void **state)
{
    (void)state;
    struct memory memory;
    memory_init(&memory, 10000);
    struct reservation held = {0};
    assert_true(memory_try(&memory, &held, (struct amount){.host = 2000}));
    assert_true(reserves_at_once(&memory, 2000));
    assert_false(memory_is_short_for_jobs(&memory));

    GThread *waiter = g_thread_new("waiter", wait_for_most, &memory);
    for (int tries = 0; reserves_at_once(&memory, 2000); tries++) {
        assert_true(tries < 30000);
        g_usleep(1000);
    }
    assert_true(reserves_at_once(&memory, 100));
    memory_keep_only(&memory, &held, 0);
    assert_non_null(g_thread_join(waiter));
    assert_true(reserves_at_once(&memory, 200));
    memory_destroy(&memory);
}

static void large_jobs_leave_room_for_small_ones(void **state)
{
    (void)state;
    struct memory memory;
    memory_init(&memory, 64000);
    size_t most = 64000;
    while (!memory_allows_host(&memory, most, &(struct error){0}))
        most--;
    struct reservation held = {0};
    assert_true(memory_try(&memory, &held, (struct amount){.host = most}));
    assert_true(reserves_at_once(&memory, 750));
    assert_false(reserves_at_once(&memory, 751));
    memory_destroy(&memory);
}

static void the_queue_is_bounded_and_keeps_order(void **state)
{
    (void)state;
    static struct job jobs[3];
    struct queue queue;
    queue_init(&queue, 2);
    assert_true(queue_push(&queue, &jobs[0]));
    assert_true(queue_push(&queue, &jobs[1]));
    assert_false(queue_push(&queue, &jobs[2]));
    assert_ptr_equal(queue_pop(&queue), &jobs[0]);
    assert_true(queue_push(&queue, &jobs[2]));

    queue_close(&queue);
    assert_ptr_equal(queue_pop(&queue), &jobs[1]);
    assert_ptr_equal(queue_pop(&queue), &jobs[2]);
    assert_null(queue_pop(&queue));
    queue_destroy(&queue);
}

static void *pop_one(void *queue)
{
    return queue_pop(queue);
}

static const struct sleeper *latest_sleeper(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    const struct sleeper *sleeper = queue->sleepers;
    pthread_mutex_unlock(&queue->lock);
    return sleeper;
}

static GThread *start_idle_worker(struct queue *queue)
{
    const struct sleeper *before = latest_sleeper(queue);
    GThread *worker = g_thread_new("worker", pop_one, queue);
    while (latest_sleeper(queue) == before)
        g_usleep(1000);
    return worker;
}

static void a_job_wakes_the_latest_idle_worker_and_closing_wakes_the_rest(void **state)
{
    (void)state;
    static struct job job;
    struct queue queue;
    queue_init(&queue, 1);
    GThread *workers[3];
    for (int i = 0; i < 3; i++)
        workers[i] = start_idle_worker(&queue);

    assert_true(queue_push(&queue, &job));
    assert_ptr_equal(g_thread_join(workers[2]), &job);
    queue_close(&queue);
    assert_null(g_thread_join(workers[1]));
    assert_null(g_thread_join(workers[0]));
    queue_destroy(&queue);
}

static void small_jobs_pass_heavy_ones_that_wait(void **state)
{
    (void)state;
    static struct job running, waiting, small, later;
    struct queue queue;
    queue_init(&queue, 10);
    queue_set_workers(&queue, 2);
    assert_true(queue_admit_heavy(&queue, &running));
    assert_false(queue_admit_heavy(&queue, &waiting));
    queue_push(&queue, &small);
    queue_push(&queue, &later);
    assert_ptr_equal(queue_pop(&queue), &small);

    queue_leave(&queue, &running);
    assert_ptr_equal(queue_pop(&queue), &waiting);
    assert_false(queue_admit_heavy(&queue, &small));
    assert_ptr_equal(queue_pop(&queue), &later);
    queue_destroy(&queue);
}

static void a_job_that_overruns_yields_only_the_last_worker(void **state)
{
    (void)state;
    static struct job jobs[8], small;
    struct queue queue;
    queue_init(&queue, 10);
    queue_set_workers(&queue, 8);
    for (int i = 0; i < 8; i++) {
        assert_true(queue_allows_overrun(&queue, &jobs[i]));
        assert_int_equal(jobs[i].turn.heavy, i < 6);
    }

    queue_push(&queue, &small);
    assert_false(queue_allows_overrun(&queue, &jobs[7]));
    assert_true(queue_allows_overrun(&queue, &jobs[6]));
    assert_false(queue_admit_heavy(&queue, &jobs[7]));
    assert_ptr_equal(queue_pop(&queue), &small);
    queue_leave(&queue, &jobs[0]);
    assert_ptr_equal(queue_pop(&queue), &jobs[7]);
    queue_destroy(&queue);
}

static void the_rate_follows_the_last_seconds(void **state)
{
    (void)state;
    struct rate rate = RATE_INITIALIZER;
    for (int ms = 100000; ms < 105050; ms += 4)
        rate_count(&rate, ms);
    assert_float_equal(rate_per_second(&rate, 105050), 250, 1);
    assert_float_equal(rate_per_second(&rate, 106050), 121, 2);
    assert_float_equal(rate_per_second(&rate, 200000), 0, 0);
    assert_int_equal(rate_total(&rate), 1263);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_arena_gives_the_lowest_part_that_fits),
        cmocka_unit_test(only_small_jobs_pass_one_that_waits_for_memory),
        cmocka_unit_test(the_queue_is_bounded_and_keeps_order),
        cmocka_unit_test(a_job_wakes_the_latest_idle_worker_and_closing_wakes_the_rest),
        cmocka_unit_test(small_jobs_pass_heavy_ones_that_wait),
        cmocka_unit_test(large_jobs_leave_room_for_small_ones),
        cmocka_unit_test(a_job_that_overruns_yields_only_the_last_worker),
        cmocka_unit_test(the_rate_follows_the_last_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
