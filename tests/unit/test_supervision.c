/* The main thread meets a stuck worker and a lost GPU. The linker swaps the engine out. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib.h>
#include <string.h>

#include "api/describe/status.h"
#include "daemon/lifecycle.h"
#include "daemon/log.h"

struct engine *fake_start(const struct engine_settings *settings,
                          struct error *error) __asm__("__wrap_engine_start");
struct engine_stats fake_stats(struct engine *engine) __asm__("__wrap_engine_stats");
void fake_stop(struct engine *engine) __asm__("__wrap_engine_stop");
void fake_maintain(struct engine *engine) __asm__("__wrap_engine_maintain");
int fake_notify(int unset, const char *message) __asm__("__wrap_sd_notify");

/* One letter for each look at the engine: healthy, stuck or lost. */
static const char *script;
/* Those letters, with a `!` for each ping of the watchdog and a `.` when the engine stops. */
static char events[32];

struct engine *fake_start(const struct engine_settings *settings, struct error *error)
{
    (void)error;
    return (struct engine *)settings;
}

struct engine_stats fake_stats(struct engine *engine)
{
    (void)engine;
    const char state = *script++;
    assert_int_not_equal(state, '\0');
    g_strlcat(events, (char[]){state, '\0'}, sizeof events);
    return (struct engine_stats){.device = "gpu",
                                 .device_note = "none",
                                 .workers = 1,
                                 .worker_stuck = state == 's',
                                 .gpu_lost = state == 'l'};
}

void fake_stop(struct engine *engine)
{
    (void)engine;
    g_strlcat(events, ".", sizeof events);
}

void fake_maintain(struct engine *engine)
{
    (void)engine;
}

int fake_notify(int unset, const char *message)
{
    (void)unset;
    g_strlcat(events, strcmp(message, "WATCHDOG=1") == 0 ? "!" : "?", sizeof events);
    return 1;
}

static void pings_pause_while_stuck_and_a_lost_gpu_ends_the_run(void **state)
{
    (void)state;
    struct settings settings;
    struct error error;
    assert_true(settings_init(&settings, &error) && log_start(LOG_ERROR, &error));
    g_setenv("WATCHDOG_USEC", "1000000", true);
    g_unsetenv("WATCHDOG_PID");

    script = "hhshl";
    assert_false(lifecycle_run(&settings, &(struct listeners){0}, &error));
    assert_string_equal(events, "hh!sh!l!.");
    assert_non_null(strstr(error.detail, "GPU is lost"));
    log_stop();
    settings_free(&settings);
}

static void the_health_probe_fails_while_stuck(void **state)
{
    (void)state;
    static const struct service service;
    struct error error;
    script = "sh";
    assert_false(status_check_health(&service, &error));
    assert_true(status_check_health(&service, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pings_pause_while_stuck_and_a_lost_gpu_ends_the_run),
        cmocka_unit_test(the_health_probe_fails_while_stuck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
