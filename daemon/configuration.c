#include "daemon/configuration.h"

#include <glib.h>
#include <ini.h>
#include <string.h>
#include <unistd.h>

#include "api/http/text_file.h"
#include "api/names.h"

enum {
    MAX_LINE_BYTES = 64 * 1024
};

/* Debian's and Ubuntu's inih have this. Elsewhere it is absent, and inih's build sets the limit. */
/* NOLINTNEXTLINE(readability-redundant-declaration): their header does not make it weak. */
extern int ini_max_line __attribute__((weak));

static const char VARIABLE_PREFIX[] = "RASTERD_";

struct file_reader {
    const char *rest;
    int line;
    struct settings *settings;
    GHashTable *seen; /* The settings that earlier lines have named. */
    struct warnings *warnings;
    struct error *error;
    bool failed;
};

static bool set(struct settings *settings, const char *name, const char *text, struct error *error)
{
    const struct setting *setting = setting_named(name, error);
    return setting && setting_parse(setting, text, settings, error);
}

/*
 * Hands inih each line without its indent, which inih would read as a continuation, and without its
 * comment, which inih would keep if it starts with #.
 */
static char *next_line(char *line, int size, void *argument)
{
    struct file_reader *reader = argument;
    if (reader->failed || *reader->rest == '\0')
        return NULL;

    const char *start = reader->rest + strspn(reader->rest, " \t");
    const char *end = start + strcspn(start, "\n");
    reader->rest = end + (*end != '\0');
    reader->line++;

    int length = 0;
    while (start + length < end &&
           !(strchr("#;", start[length]) && (length == 0 || g_ascii_isspace(start[length - 1]))))
        length++;
    if (g_snprintf(line, (gulong)size, "%.*s\n", length, start) < size)
        return line;
    error_set(reader->error, ERROR_BAD_REQUEST,
              "it is longer than %d bytes; give so long a value in the environment", size - 2);
    reader->failed = true;
    return NULL;
}

static int on_setting(void *argument, const char *section, const char *name, const char *value)
{
    (void)section;
    struct file_reader *reader = argument;
    const size_t length = strlen(value);
    const bool quoted = length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0];
    g_autofree char *text = quoted ? g_strndup(value + 1, length - 2) : g_strdup(value);
    reader->failed = !set(reader->settings, name, text, reader->error);
    const struct setting *setting = reader->failed ? NULL : setting_named(name, reader->error);
    if (setting && !g_hash_table_add(reader->seen, (void *)setting))
        warnings_add(reader->warnings,
                     "line %d of the configuration sets %s again, and replaces the earlier value",
                     reader->line, setting->name);
    return true;
}

bool configuration_read_text(const char *text, struct settings *settings, struct warnings *warnings,
                             struct error *error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct file_reader reader = {
        .rest = text, .settings = settings, .seen = seen, .warnings = warnings, .error = error};
    if (&ini_max_line)
        ini_max_line = MAX_LINE_BYTES + sizeof "\n";
    const int bad_line = ini_parse_stream(next_line, &reader, on_setting, &reader);
    if (bad_line != 0)
        return error_set(error, ERROR_BAD_REQUEST,
                         "line %d: it is neither 'name = value' nor a comment, which starts with #",
                         bad_line);
    return !reader.failed || error_prefix(error, "line %d: ", reader.line);
}

static bool read_file(const char *path, struct settings *settings, struct warnings *warnings,
                      struct error *error)
{
    if (!path && access(DEFAULT_CONFIG, F_OK) != 0)
        return true;
    path = path ? path : DEFAULT_CONFIG;
    g_autofree char *text = text_file_read(path, error);
    return text && (configuration_read_text(text, settings, warnings, error) ||
                    error_prefix(error, "%s, ", path));
}

static bool read_environment(char **environment, struct settings *settings,
                             struct warnings *warnings, struct error *error)
{
    for (; *environment; environment++) {
        const char *equals = strchr(*environment, '=');
        if (!equals || !g_str_has_prefix(*environment, VARIABLE_PREFIX))
            continue;
        g_autofree char *variable = g_strndup(*environment, (size_t)(equals - *environment));
        const char *name = variable + strlen(VARIABLE_PREFIX);
        if (names_equal(name, "config"))
            continue;

        /* Kubernetes sets variables such as RASTERD_PORT for a service of our name. */
        const struct setting *setting = setting_named(name, error);
        if (!setting)
            warnings_add(warnings, "ignoring %s: %s", variable, error->detail);
        else if (!setting_parse(setting, equals + 1, settings, error))
            return error_prefix(error, "%s: ", variable);
    }
    return true;
}

/* These come before every other source of settings, since they may be meant for other programs. */
static bool read_aws_variables(char **environment, struct settings *settings, struct error *error)
{
    static const struct {
        const char *variable, *setting;
    } aliases[] = {{"AWS_DEFAULT_REGION", "s3_region"},
                   {"AWS_REGION", "s3_region"},
                   {"AWS_ENDPOINT_URL", "s3_endpoint"},
                   {"AWS_ENDPOINT_URL_S3", "s3_endpoint"}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        const char *text = g_environ_getenv(environment, aliases[i].variable);
        if (text && text[strspn(text, " ")] && !set(settings, aliases[i].setting, text, error))
            return error_prefix(error, "%s: ", aliases[i].variable);
    }
    return true;
}

static bool read_flag(const char *argument, enum action *action)
{
    static const struct {
        const char *flag;
        enum action action;
    } flags[] = {{"--check-config", ACTION_CHECK_CONFIG},
                 {"--help", ACTION_HELP},
                 {"-h", ACTION_HELP},
                 {"--version", ACTION_VERSION}};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (names_equal(argument, flags[i].flag)) {
            *action = flags[i].action;
            return true;
        }
    }
    return false;
}

/* Runs twice: with NULL `settings` to find the action and --config, then to override the file. */
static bool read_arguments(char **arguments, struct settings *settings, struct command *command,
                           struct error *error)
{
    while (*arguments) {
        const char *argument = *arguments++;
        if (read_flag(argument, &command->action))
            continue;
        if (!g_str_has_prefix(argument, "--"))
            return error_set(error, ERROR_BAD_REQUEST,
                             "unexpected argument '%s'; rasterd --help lists the options",
                             argument);

        const char *equals = strchr(argument, '=');
        g_autofree char *name = g_strndup(argument + 2, strcspn(argument + 2, "="));
        const bool is_config = names_equal(name, "config"), is_sign = names_equal(name, "sign");
        if (!is_config && !is_sign && !setting_named(name, error))
            return error_prefix(error, "--%s: ", name);
        if (!equals && (!*arguments || g_str_has_prefix(*arguments, "--")))
            return error_set(error, ERROR_BAD_REQUEST, "%s needs a value", argument);

        const char *text = equals ? equals + 1 : *arguments++;
        if (is_config)
            command->config = text;
        else if (is_sign)
            *command = (struct command){ACTION_SIGN, command->config, text};
        else if (settings && !set(settings, name, text, error))
            return error_prefix(error, "--%s: ", name);
    }
    return true;
}

bool configuration_read(char **arguments, char **environment, struct settings *settings,
                        struct command *command, struct warnings *warnings, struct error *error)
{
    *command = (struct command){.config = g_environ_getenv(environment, "RASTERD_CONFIG")};
    if (!read_arguments(arguments, NULL, command, error))
        return false;
    if (command->action == ACTION_HELP || command->action == ACTION_VERSION)
        return true;
    return read_aws_variables(environment, settings, error) &&
           read_file(command->config, settings, warnings, error) &&
           read_environment(environment, settings, warnings, error) &&
           read_arguments(arguments, settings, command, error);
}
