#include <cJSON.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/access.h"
#include "daemon/configuration.h"
#include "daemon/descriptors.h"
#include "daemon/help.h"
#include "daemon/lifecycle.h"
#include "daemon/log.h"
#include "ops/font.h"

static bool serve(const struct settings *settings, struct listeners *listeners,
                  const struct warnings *warnings, struct error *error)
{
    /* JSON is small, so cJSON may abort when memory runs out, and no caller checks for NULL. */
    cJSON_InitHooks(&(cJSON_Hooks){g_malloc, g_free});
    descriptors_raise_limit();
    lifecycle_block_signals();
    if (!log_start((enum log_level)settings->log_level, error))
        return false;
    for (int i = 0; i < warnings->count; i++)
        log_message(LOG_WARNING, "%s", warnings->text[i]);

    const bool ok = listeners_bind(listeners, error) && lifecycle_run(settings, listeners, error);
    listeners_unlink(listeners);
    if (ok)
        log_message(LOG_INFO, "stopped");
    log_stop();
    return ok;
}

static bool check_config(const struct settings *settings, const struct warnings *warnings,
                         struct error *error)
{
    for (int i = 0; i < warnings->count; i++)
        fprintf(stderr, "rasterd: %s\n", warnings->text[i]);

    struct font *font = font_open(settings->engine.font, error);
    if (!font)
        return error_prefix(error, "font: ");
    font_close(font);
    puts("The configuration is valid.");
    return true;
}

static bool print_signed(const struct settings *settings, const char *path, struct error *error)
{
    g_autofree char *url = site_sign(&settings->site, path, error);
    if (url)
        puts(url);
    return url != NULL;
}

static bool run(char **arguments, struct settings *settings, struct error *error)
{
    struct command command;
    struct warnings warnings = {0};
    if (!configuration_read(arguments, environ, settings, &command, &warnings, error))
        return false;
    const enum action action = command.action;
    if (action == ACTION_SIGN)
        return print_signed(settings, command.path, error);
    if (action == ACTION_HELP || action == ACTION_VERSION) {
        (action == ACTION_HELP ? help_print : help_print_version)(stdout);
        return true;
    }

    struct listeners listeners;
    const bool ok = access_open(settings, error) &&
                    listeners_resolve(settings, &listeners, error) &&
                    (action == ACTION_SERVE ? serve(settings, &listeners, &warnings, error)
                                            : check_config(settings, &warnings, error));
    access_close(settings);
    return ok;
}

int main(int argc, char **argv)
{
    struct settings settings;
    struct error error;
    const bool ok = settings_init(&settings, &error) && run(argv + (argc > 0), &settings, &error);
    settings_free(&settings);
    if (!ok)
        fprintf(stderr, "rasterd: %s\n", error.detail);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
