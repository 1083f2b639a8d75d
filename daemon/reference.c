/* Prints the references that are made from the tables. `make references` runs it. */
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "api/request/options.h"
#include "daemon/help.h"
#include "daemon/settings.h"

/* Prints `text` with a backslash before each of the `special` characters. */
static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_cell(const char *text)
{
    putchar(' ');
    print_escaped(text, "|*<");
    fputs(" |", stdout);
}

static void print_param_rows(const struct param *params)
{
    for (const struct param *param = params; param->name; param++) {
        char accepted[200];
        param_describe(param, accepted, sizeof accepted);
        printf("| `%s` |", param->name);
        if (param->fallback)
            printf(" `%s` |", param->fallback);
        else
            print_cell(param->required ? "required" : "none");
        print_cell(accepted);
        print_cell(param->help);
        putchar('\n');
    }
}

static const char PARAM_HEADING[] = "| Parameter | Default | Values | Meaning |\n|---|---|---|---|";

static void print_options(void)
{
    puts(PARAM_HEADING);
    print_param_rows(output_options);
    print_param_rows(request_options);
}

static void print_operations(void)
{
    for (const struct operation *const *each = operations; *each; each++)
        printf("[%s](#%s)%s", (*each)->name, (*each)->name, each[1] ? ",\n" : "\n");

    for (const struct operation *const *each = operations; *each; each++) {
        const struct operation *operation = *each;
        printf("\n## %s\n\n", operation->name);
        print_escaped(operation->help, "*<");
        if (operation->alias)
            printf(" Also named `%s`.", operation->alias);
        if (operation->wants_lossless)
            fputs(" Without `format`, the output is PNG.", stdout);
        putchar('\n');
        if (operation->params[0].name)
            printf("\n%s\n", PARAM_HEADING);
        print_param_rows(operation->params);
    }
}

static void print_settings(void)
{
    puts("| Setting | Value | Default | Meaning |\n|---|---|---|---|");
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        g_autofree char *argument = setting_argument(setting);
        printf("| `%s` |", setting->name);
        print_cell(argument);
        printf(" `%s` |", setting->fallback);
        print_cell(setting->help);
        putchar('\n');
    }
}

static void print_man_settings(void)
{
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        g_autofree char *option = setting_option(setting);
        g_autofree char *argument = setting_argument(setting);
        fputs(".TP\n.BI ", stdout);
        print_escaped(option, "-");
        printf(" \" %s\"\n", argument);
        print_escaped(setting->help, "-");
        printf("\nDefault: %s.\n", setting->fallback);
    }
}

static void print_config(void)
{
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        help_print_wrapped(stdout, "# ", setting->help);
        printf("#%s = %s\n%s", setting->name, setting->fallback, setting[1].name ? "\n" : "");
    }
}

static const struct {
    const char *name;
    void (*print)(void);
} sections[] = {
    {"options", print_options},   {"operations", print_operations},
    {"settings", print_settings}, {"man-settings", print_man_settings},
    {"config", print_config},
};

static bool print_section(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (strcmp(sections[i].name, name) == 0) {
            sections[i].print();
            return true;
        }
    }
    fprintf(stderr, "reference: there is no section '%s'\n", name);
    return false;
}

/*
 * Copies standard input to standard output, but makes anew what lies between a line that holds
 * "BEGIN GENERATED name" and one that holds "END GENERATED", or the end.
 */
int main(void)
{
    static const char BEGIN[] = "BEGIN GENERATED ";
    g_autofree char *line = NULL;
    size_t capacity = 0;
    bool generated = false;

    while (getline(&line, &capacity, stdin) > 0) {
        generated = generated && !strstr(line, "END GENERATED");
        if (generated)
            continue;
        fputs(line, stdout);

        const char *mark = strstr(line, BEGIN);
        char name[32];
        generated = mark && sscanf(mark + strlen(BEGIN), "%31s", name) == 1;
        if (generated && !print_section(name))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
