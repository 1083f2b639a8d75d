#include "codec/sandbox/pool.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "image/lock.h"

struct program {
    const struct format *format; /* NULL for rasterd-decoder. */
    char *path;
    struct helper *idle; /* A stack, so that a light load keeps few of them warm. */
    atomic_bool start_failed;
    pthread_mutex_t template_lock;
    struct helper template; /* Of a document's helpers. */
};

static struct {
    pthread_mutex_t lock;
    int cores, busy;
    char **environment;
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

/* The rest of the environment may hold secrets. */
static char **make_environment(void)
{
    static const char *const names[] = {"LD_LIBRARY_PATH", "ASAN_OPTIONS",    "UBSAN_OPTIONS",
                                        "TSAN_OPTIONS",    "FONTCONFIG_FILE", "FONTCONFIG_PATH"};
    /* Huge pages save the decoders a third of their time on a large image. */
    char **environment = g_environ_setenv(NULL, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", TRUE);
    /* LibRaw's idle threads would otherwise spin. */
    environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", TRUE);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (g_getenv(names[i]))
            environment = g_environ_setenv(environment, names[i], g_getenv(names[i]), TRUE);
    return environment;
}

static bool is_for_documents(const struct program *program)
{
    return program->format && program->format->is_document;
}

static bool copy_template(struct helper *helper, struct error *error)
{
    struct program *program = helper->program;
    pthread_mutex_lock(&program->template_lock);
    const bool asked =
        (helper_is_waiting(&program->template) ||
         helper_spawn(&program->template, program->path, helpers.environment, error)) &&
        helper_ask_for_copy(helper, &program->template, error);
    pthread_mutex_unlock(&program->template_lock);
    return asked && helper_await_copy(helper, error);
}

static bool launch(struct helper *helper, struct error *error)
{
    const struct program *program = helper->program;
    if (is_for_documents(program) ? copy_template(helper, error)
                                  : helper_spawn(helper, program->path, helpers.environment, error))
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

static struct helper *borrow(struct program *program, bool idle_serves, struct error *error)
{
    int spare_cores;
    struct helper *helper = take_helper(program, idle_serves, &spare_cores);
    helper->program = program;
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
    if (is_for_documents(program))
        helper_kill(helper);
    const bool alive = helper->pid != 0;
    pthread_mutex_lock(&helpers.lock);
    if (alive) {
        helper->next_idle = program->idle;
        program->idle = helper;
    }
    helpers.busy--;
    pthread_mutex_unlock(&helpers.lock);
    if (!alive)
        g_free(helper);
}

static void trim_idle(const struct program *program)
{
    static const struct order trim = {.kind = ORDER_TRIM};
    for (struct helper *helper = program->idle; helper; helper = helper->next_idle) {
        if (!helper->area.data)
            continue;
        area_unmap(&helper->area);
        helper->dirty_bytes = 0;
        /* If this fails, the helper is dead, and its next borrower will see that. */
        message_send(helper->orders, &trim, sizeof trim, NULL, 0);
    }
}

void helpers_trim(void)
{
    pthread_mutex_lock(&helpers.lock);
    for (int i = 0; i < helpers.program_count; i++)
        trim_idle(&helpers.programs[i]);
    pthread_mutex_unlock(&helpers.lock);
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
    helpers.programs[helpers.program_count++] = (struct program){
        .format = format, .path = find_program(name), .template_lock = PTHREAD_MUTEX_INITIALIZER};
}

bool helpers_start(int cores, struct error *error)
{
    add_program("rasterd-decoder", NULL);
    for (const struct format *const *format = formats; *format; format++)
        if ((*format)->helper)
            add_program((*format)->helper, *format);
    helpers.environment = make_environment();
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
        while (program->idle) {
            g_autofree struct helper *helper = program->idle;
            program->idle = helper->next_idle;
            helper_kill(helper);
        }
        helper_kill(&program->template);
        g_clear_pointer(&program->path, g_free);
    }
    g_clear_pointer(&helpers.environment, g_strfreev);
}
