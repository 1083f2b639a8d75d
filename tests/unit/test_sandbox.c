/* What a process can still do once it has entered the helpers' sandbox. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "codec/sandbox/confine.h"
#include "image/portable.h"
#include "tests/unit/forbidden.h"

#include <cmocka.h>

static bool open_a_file(void)
{
    return open("/dev/null", O_RDONLY) >= 0;
}

static bool map_code(void)
{
    return mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static bool set_a_limit(void)
{
    return setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0;
}

static bool send_a_signal(void)
{
    return kill(getpid(), 0) == 0;
}

static void *do_nothing(void *argument)
{
    return argument;
}

static bool run_a_thread(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0;
}

enum outcome {
    SUCCEEDED,
    FORBIDDEN,
    FAILED_OTHERWISE
};

static enum outcome try_in_child(bool (*action)(void), bool confined)
{
    const pid_t child = fork();
    if (child == 0) {
        struct error error;
        if (confined && !sandbox_enter(&error))
            _exit(FAILED_OTHERWISE);
        _exit(action() ? SUCCEEDED : errno == EPERM ? FORBIDDEN : FAILED_OTHERWISE);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : FAILED_OTHERWISE;
}

static void the_outside_is_forbidden(void **state)
{
    (void)state;
    bool (*const actions[])(void) = {open_a_file, make_a_socket, start_a_process,
                                     map_code,    set_a_limit,   send_a_signal};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        assert_int_equal(try_in_child(actions[i], false), SUCCEEDED);
        assert_int_equal(try_in_child(actions[i], true), FORBIDDEN);
    }
}

static void threads_are_allowed(void **state)
{
    (void)state;
    assert_int_equal(try_in_child(run_a_thread, true), SUCCEEDED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_outside_is_forbidden),
                                       cmocka_unit_test(threads_are_allowed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
