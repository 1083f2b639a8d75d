#include "ops/param.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "image/portable.h"

static const char SPACES[] = " \t\r\n";

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, SPACES);
}

static bool is_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    text = skip_spaces(text);
    return g_ascii_strncasecmp(text, word, length) == 0 && *skip_spaces(text + length) == '\0';
}

static int find_word(const char *text, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (is_word(text, words[i]))
            return i;
    return -1;
}

/* Reads a decimal number in range, and returns what follows it, or NULL. */
static const char *read_number(const struct param *param, const char *text, double *number)
{
    text = skip_spaces(text);
    char *end;
    *number = g_ascii_strtod(text, &end);
    const bool decimal = end > text && end <= text + strspn(text, "0123456789+-.eE");
    return decimal && *number >= param->min && *number <= param->max ? skip_spaces(end) : NULL;
}

static bool parse_number(const struct param *param, const char *text, double *number)
{
    const char *rest = read_number(param, text, number);
    return rest && *rest == '\0';
}

static bool parse_integer(const struct param *param, const char *text, int *integer)
{
    double number;
    if (!parse_number(param, text, &number) || number != floor(number))
        return false;
    *integer = (int)number;
    return true;
}

static bool parse_boolean(const char *text, bool *boolean)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", NULL};
    const int index = find_word(text, words);
    *boolean = index % 2 == 1;
    return index >= 0;
}

static bool parse_color(const char *text, struct rgba *color)
{
    text = skip_spaces(text);
    text += *text == '#';
    const size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if ((digits != 6 && digits != 8) || *skip_spaces(text + digits) != '\0')
        return false;

    uint64_t bits = g_ascii_strtoull(text, NULL, 16);
    if (digits == 6)
        bits = bits << 8 | 0xff;
    *color = (struct rgba){bits >> 24 & 0xff, bits >> 16 & 0xff, bits >> 8 & 0xff, bits & 0xff};
    return true;
}

static int count_items(const char *text)
{
    int count = 1;
    for (; *text; text++)
        count += *text == ',';
    return count;
}

static bool parse_list(const struct param *param, const char *text, double *items, int count)
{
    for (int i = 0; i < count; i++, text++) {
        text = read_number(param, text, &items[i]);
        if (!text || *text != (i + 1 < count ? ',' : '\0'))
            return false;
    }
    return true;
}

static bool refuse(const struct param *param, const char *text, struct error *error)
{
    enum {
        QUOTED = 60
    };
    char accepted[200];
    param_describe(param, accepted, sizeof accepted);
    return error_set(error, ERROR_BAD_REQUEST, "%s must be %s, not '%.*s%s'", param->name, accepted,
                     QUOTED, text, strlen(text) > QUOTED ? "..." : "");
}

bool param_parse(const struct param *param, const char *text, struct pool *pool,
                 struct value *value, struct error *error)
{
    const size_t length = strlen(text);
    bool valid = false;
    *value = (struct value){.given = true};

    switch (param->type) {
    case PARAM_INTEGER:
        valid = parse_integer(param, text, &value->integer);
        break;
    case PARAM_NUMBER:
        valid = parse_number(param, text, &value->number);
        break;
    case PARAM_BOOLEAN:
        valid = parse_boolean(text, &value->boolean);
        break;
    case PARAM_WORD:
        value->integer = find_word(text, param->words);
        valid = value->integer >= 0;
        break;
    case PARAM_COLOR:
        valid = parse_color(text, &value->color);
        break;
    case PARAM_TEXT:
        valid = (double)length >= param->min && (double)length <= param->max &&
                g_utf8_validate(text, -1, NULL);
        if (valid && !(value->text = pool_copy(pool, text, length, error)))
            return false;
        break;
    case PARAM_NUMBERS: {
        const int count = min_int(count_items(text), param->max_count);
        double *items = pool_alloc(pool, (size_t)count * sizeof *items, error);
        if (!items)
            return false;
        value->list.items = items;
        value->list.count = count;
        valid = parse_list(param, text, items, count);
        break;
    }
    }
    return valid || refuse(param, text, error);
}

static void describe_words(const char *const *words, char *text, size_t size)
{
    g_strlcpy(text, words[0], size);
    for (int i = 1; words[i]; i++) {
        g_strlcat(text, words[i + 1] ? ", " : " or ", size);
        g_strlcat(text, words[i], size);
    }
}

void param_describe(const struct param *param, char *text, size_t size)
{
    switch (param->type) {
    case PARAM_INTEGER:
        snprintf(text, size, "a whole number from %.0f to %.0f", param->min, param->max);
        break;
    case PARAM_NUMBER:
        snprintf(text, size, "a number from %.15g to %.15g", param->min, param->max);
        break;
    case PARAM_BOOLEAN:
        snprintf(text, size, "true or false");
        break;
    case PARAM_WORD:
        describe_words(param->words, text, size);
        break;
    case PARAM_COLOR:
        snprintf(text, size, "a colour as rrggbb or rrggbbaa");
        break;
    case PARAM_TEXT:
        snprintf(text, size, "UTF-8 text of up to %.0f bytes", param->max);
        break;
    case PARAM_NUMBERS:
        snprintf(text, size, "up to %d numbers from %.15g to %.15g, with commas between",
                 param->max_count, param->min, param->max);
        break;
    }
}
