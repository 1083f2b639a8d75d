/* Where settings come from: a file, then the environment, then the command line. */
#pragma once

#include "daemon/settings.h"

enum action {
    ACTION_SERVE,
    ACTION_CHECK_CONFIG,
    ACTION_SIGN,
    ACTION_HELP,
    ACTION_VERSION
};

/* What the command line asks for beside settings. */
struct command {
    enum action action;
    const char *config; /* The file, or NULL for the installed one. */
    const char *path;   /* For ACTION_SIGN. */
};

/* `arguments` follow the program's name. It and `environment` end with NULL. */
bool configuration_read(char **arguments, char **environment, struct settings *settings,
                        struct command *command, struct warnings *warnings, struct error *error);

/* The text of a configuration file. An error names its line. */
bool configuration_read_text(const char *text, struct settings *settings, struct warnings *warnings,
                             struct error *error);
