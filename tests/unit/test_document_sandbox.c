/* What a document's helper can still do. Each test confines a child process as that helper is. */
#include <errno.h>
#include <fcntl.h>
#include <fontconfig/fontconfig.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include "codec/document/document.h"
#include "codec/document/fonts.h"
#include "codec/sandbox/confine.h"
#include "tests/unit/forbidden.h"

#include <cmocka.h>

const char *const document_font_data = NULL;

enum {
    CANNOT_CONFINE = 255
};

static const char *own_program;

static const char *a_font(void)
{
    FcChar8 *path = NULL;
    FcPatternGetString(FcConfigGetFonts(NULL, FcSetSystem)->fonts[0], FC_FILE, 0, &path);
    return (const char *)path;
}

static bool read_a_font(void)
{
    return read(open(a_font(), O_RDONLY), &(char){0}, 1) == 1;
}

static bool read_another_file(void)
{
    return open(own_program, O_RDONLY) >= 0;
}

static bool open_to_write(void)
{
    return open("/dev/null", O_WRONLY) >= 0;
}

static bool open_a_folder(void)
{
    return open(".", O_RDONLY) >= 0;
}

static bool confine(void)
{
    struct error error;
    struct filter filter;
    return filter_for_documents(&filter, &error) && fonts_forbid_other_files(&error) &&
           sandbox_enter_with(&filter, &error);
}

/* Returns the action's errno, or 0. */
static int try_in_child(bool (*action)(void), bool confined)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(confined && !confine() ? CANNOT_CONFINE : action() ? 0 : errno);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    if (WEXITSTATUS(status) == CANNOT_CONFINE)
        skip(); /* The kernel lacks Landlock. */
    return WEXITSTATUS(status);
}

static void fonts_can_be_read(void **state)
{
    (void)state;
    assert_int_equal(try_in_child(read_a_font, true), 0);
}

static void all_else_is_forbidden(void **state)
{
    (void)state;
    bool (*const actions[])(void) = {read_another_file, open_to_write, open_a_folder, make_a_socket,
                                     start_a_process};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        assert_int_equal(try_in_child(actions[i], false), 0);
        const int failure = try_in_child(actions[i], true);
        assert_true(failure == EPERM || failure == EACCES);
    }
}

int main(int count, char **arguments)
{
    (void)count;
    own_program = arguments[0];
    fonts_list();
    const struct CMUnitTest tests[] = {cmocka_unit_test(fonts_can_be_read),
                                       cmocka_unit_test(all_else_is_forbidden)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    FcFini();
    return failures;
}
