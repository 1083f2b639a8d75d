#include "codec/sandbox/pool.h"

#include <errno.h>
#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "image/lock.h"

struct program {
    const struct format *format; /* NULL for rasterd-decoder. */
    char *path;
    char **environment;
    struct helper *idle; /* A stack, so that a light load keeps few of them warm. */
    atomic_bool start_failed;
    pthread_mutex_t template_lock;
    struct helper template; /* Of a document's helpers. */
};

static struct {
    pthread_mutex_t lock;
    int cores, busy;
    struct program programs[1 + MAX_FORMATS];
    int program_count;
} helpers = {.lock = BRIEF_LOCK};

static struct program *const decoder = &helpers.programs[0];

/* Beside the daemon in a build tree, and in libexecdir once installed. */
static char *find_program(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : HELPER_DIR);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    return g_build_filename(access(beside, X_OK) == 0 ? folder : HELPER_DIR, name, NULL);
}

static bool is_for_documents(const struct program *program)
{
    return program->format && program->format->is_document;
}

/* The rest of the environment may hold secrets. */
static char **make_environment(const struct program *program)
{
    static const char *const names[] = {"LD_LIBRARY_PATH", "ASAN_OPTIONS",    "UBSAN_OPTIONS",
                                        "TSAN_OPTIONS",    "FONTCONFIG_FILE", "FONTCONFIG_PATH"};
    /* Huge pages save the decoders a third of their time on a large image. */
    char **environment = g_environ_setenv(NULL, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", TRUE);
    /* LibRaw's idle threads would otherwise spin. */
    environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", TRUE);
    /* Otherwise each copy of a template would look up the same symbols again. */
    if (is_for_documents(program))
        environment = g_environ_setenv(environment, "LD_BIND_NOW", "1", TRUE);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (g_getenv(names[i]))
            environment = g_environ_setenv(environment, names[i], g_getenv(names[i]), TRUE);
    return environment;
}

static bool ask_for_copy(struct helper *helper, struct error *error)
{
    struct program *program = helper->program;
    pthread_mutex_lock(&program->template_lock);
    const bool asked =
        (helper_is_waiting(&program->template) ||
         helper_spawn(&program->template, program->path, program->environment, error)) &&
        helper_ask_for_copy(helper, &program->template, error);
    pthread_mutex_unlock(&program->template_lock);
    return asked;
}

static bool launch(struct helper *helper, struct error *error)
{
    const struct program *program = helper->program;
    if (is_for_documents(program)
            ? ask_for_copy(helper, error) && helper_await_copy(helper, error)
            : helper_spawn(helper, program->path, program->environment, error))
        return true;
    error_prefix(error, "cannot start %s: ", program->path);
    /* The server is of use without any other program, and then simply lacks that format. */
    if (program == decoder)
        error->code = ERROR_UNAVAILABLE;
    else if (error->code == ERROR_UNSUPPORTED_FORMAT)
        error_prefix(error, "this server lacks %s, because it ", program->format->name);
    return false;
}

/* An idle helper if there is one, or else an empty one. */
static struct helper *take_helper(struct program *program, bool idle_serves, int *spare_cores)
{
    pthread_mutex_lock(&helpers.lock);
    struct helper *helper = idle_serves ? program->idle : NULL;
    if (helper)
        program->idle = helper->next_idle;
    *spare_cores = max_int(helpers.cores / ++helpers.busy - 1, 0);
    pthread_mutex_unlock(&helpers.lock);
    return helper ?: g_new0(struct helper, 1);
}

/* If the copy has failed, the helper is left without a process. */
static void await_any_copy(struct helper *helper)
{
    if (helper->copy_is_coming)
        helper_await_copy(helper, &(struct error){0});
}

static void discard(struct helper *helper)
{
    await_any_copy(helper);
    helper_kill(helper);
    g_free(helper);
}

static struct helper *borrow(struct program *program, bool idle_serves, struct error *error)
{
    int spare_cores;
    struct helper *helper = take_helper(program, idle_serves, &spare_cores);
    helper->program = program;
    await_any_copy(helper);
    if (!helper_is_waiting(helper))
        program->start_failed = !launch(helper, error);
    helper->spare_cores = spare_cores;
    if (helper->pid != 0)
        return helper;
    helper_give_back(helper);
    return NULL;
}

struct helper *helper_borrow(const struct format *format, struct error *error)
{
    struct program *program = decoder;
    while (format && format->helper && program->format != format)
        program++;
    return borrow(program, true, error);
}

void helper_give_back(struct helper *helper)
{
    struct program *program = helper->program;
    /* The old process ends and the new one starts while the request goes on. */
    if (is_for_documents(program) && helper->pid != 0) {
        helper_retire(helper);
        ask_for_copy(helper, &(struct error){0});
    }
    const bool alive = helper->pid != 0 || helper->copy_is_coming;
    pthread_mutex_lock(&helpers.lock);
    if (alive) {
        helper->next_idle = program->idle;
        program->idle = helper;
    }
    helpers.busy--;
    pthread_mutex_unlock(&helpers.lock);
    if (!alive)
        discard(helper);
}

static void discard_idle(struct program *program)
{
    pthread_mutex_lock(&helpers.lock);
    struct helper *idle = g_steal_pointer(&program->idle);
    pthread_mutex_unlock(&helpers.lock);
    while (idle) {
        struct helper *next = idle->next_idle;
        discard(idle);
        idle = next;
    }
}

static void trim_idle(const struct program *program)
{
    static const struct order trim = {.kind = ORDER_TRIM};
    pthread_mutex_lock(&helpers.lock);
    for (struct helper *helper = program->idle; helper; helper = helper->next_idle) {
        if (!helper->area.data)
            continue;
        area_unmap(&helper->area);
        /* If this fails, the helper is dead, and its next borrower will see that. */
        message_send(helper->orders, &trim, sizeof trim, NULL, 0);
    }
    pthread_mutex_unlock(&helpers.lock);
}

void helpers_trim(void)
{
    for (int i = 0; i < helpers.program_count; i++) {
        if (is_for_documents(&helpers.programs[i]))
            discard_idle(&helpers.programs[i]);
        else
            trim_idle(&helpers.programs[i]);
    }
}

bool helpers_check_program(const struct format *format, struct error *error)
{
    g_autofree char *path = format->helper ? find_program(format->helper) : NULL;
    return !path || access(path, X_OK) == 0 ||
           error_set(error, ERROR_UNSUPPORTED_FORMAT, "cannot run %s: %s", path, g_strerror(errno));
}

bool helpers_can_start(void)
{
    return !decoder->start_failed && access(decoder->path, X_OK) == 0;
}

void helpers_retry(void)
{
    struct helper *trial =
        decoder->start_failed ? borrow(decoder, false, &(struct error){0}) : NULL;
    if (trial) {
        helper_kill(trial);
        helper_give_back(trial);
    }
}

static void add_program(const char *name, const struct format *format)
{
    struct program *program = &helpers.programs[helpers.program_count++];
    *program = (struct program){
        .format = format, .path = find_program(name), .template_lock = PTHREAD_MUTEX_INITIALIZER};
    program->environment = make_environment(program);
}

bool helpers_start(int cores, struct error *error)
{
    add_program("rasterd-decoder", NULL);
    for (const struct format *const *format = formats; *format; format++)
        if ((*format)->helper)
            add_program((*format)->helper, *format);
    helpers.cores = cores;
    struct helper *first = helper_borrow(NULL, error);
    if (first)
        helper_give_back(first);
    else
        helpers_stop();
    return first != NULL;
}

void helpers_stop(void)
{
    while (helpers.program_count > 0) {
        struct program *program = &helpers.programs[--helpers.program_count];
        discard_idle(program);
        helper_kill(&program->template);
        g_clear_pointer(&program->path, g_free);
        g_clear_pointer(&program->environment, g_strfreev);
    }
}
