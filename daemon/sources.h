/* Where settings come from: a file, then the environment, then the command line. */
#pragma once

#include "daemon/settings.h"

enum action {
    ACTION_SERVE,
    ACTION_CHECK_CONFIG,
    ACTION_HELP,
    ACTION_VERSION
};

/* `arguments` follow the program's name. It and `environment` end with NULL. */
bool sources_read(char **arguments, char **environment, struct settings *settings,
                  enum action *action, struct warnings *warnings, struct error *error);

/* The text of a configuration file. An error names its line. */
bool sources_read_text(const char *text, struct settings *settings, struct error *error);
