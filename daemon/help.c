#include "daemon/help.h"

#include <glib.h>
#include <string.h>

#include "config.h"
#include "daemon/settings.h"

enum {
    COLUMNS = 80
};

void help_print_wrapped(FILE *out, const char *prefix, const char *text)
{
    const size_t room = COLUMNS - strlen(prefix);
    while (*text) {
        size_t length = strlen(text);
        if (length > room) {
            const char *space = memrchr(text, ' ', room + 1);
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        fprintf(out, "%s%.*s\n", prefix, (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

void help_print(FILE *out)
{
    fputs("Usage: rasterd [--config FILE] [--SETTING VALUE]...\n"
          "\n"
          "Processes images over HTTP, on the GPU where there is one. Once it runs, open\n"
          "http://localhost:8417/ in a browser, or:\n"
          "\n"
          "  curl --data-binary @in.jpg 'localhost:8417/v1/resize?width=512' -o out.jpg\n"
          "\n"
          "Options:\n"
          "  --config FILE    read this file instead of " DEFAULT_CONFIG "\n"
          "  --check-config   check the settings and the files that they name, and exit\n"
          "  --sign PATH      print the signed URL for a path such as /w:300/plain/SOURCE\n"
          "  --version        print the version and what this build can do\n"
          "  -h, --help       print this help\n"
          "\n"
          "Each setting has three spellings, and the later wins: max_pixels in the file,\n"
          "RASTERD_MAX_PIXELS in the environment, and --max-pixels here.\n"
          "\n"
          "Settings, with their defaults:\n",
          out);
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        g_autofree char *option = setting_option(setting);
        g_autofree char *argument = setting_argument(setting);
        fprintf(out, "  %s %s  (%s)\n", option, argument, setting->fallback);
        help_print_wrapped(out, "        ", setting->help);
    }
}

static void print_formats(FILE *out, const char *title, bool writable)
{
    fputs(title, out);
    for (const struct format *const *format = formats; *format; format++)
        if (writable ? format_is_writable(*format) : (*format)->readable)
            fprintf(out, " %s", (*format)->name);
    fputc('\n', out);
}

void help_print_version(FILE *out)
{
    fputs(PACKAGE_STRING "\ndevices: " BUILT_DEVICES "\n", out);
    print_formats(out, "reads:", false);
    print_formats(out, "writes:", true);
}
