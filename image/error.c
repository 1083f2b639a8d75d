#include "image/error.h"

#include <glib.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->detail, sizeof error->detail, format, arguments);
    va_end(arguments);
    error->code = code;
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    const struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->detail, sizeof error->detail, format, arguments);
    va_end(arguments);
    g_strlcat(error->detail, cause.detail, sizeof error->detail);
    return false;
}

bool error_no_memory(struct error *error)
{
    return error_set(error, ERROR_OVERLOADED, "the server is out of memory; try again shortly");
}

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    if (warnings->count == MAX_WARNINGS)
        return;

    char *text = warnings->text[warnings->count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof warnings->text[0], format, arguments);
    va_end(arguments);

    for (int i = 0; i < warnings->count; i++)
        if (strcmp(warnings->text[i], text) == 0)
            return;
    warnings->count++;
}
