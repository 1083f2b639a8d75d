#include "api/json.h"

#include <math.h>
#include <string.h>

#include "image/portable.h"

/* Finds the escape for a NUL, at which cJSON would silently end the string. */
static bool has_escaped_nul(const char *text)
{
    for (const char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (g_str_has_prefix(at, "\\u0000"))
            return true;
    return false;
}

/* cJSON stops at the bracket that follows such a comma, or just after it. */
static bool has_trailing_comma(const char *text, const char *fault)
{
    g_autofree char *head = g_strndup(text, (size_t)(fault - text) + 1);
    return g_regex_match_simple(",\\s*[]}].?$", head, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

cJSON *json_parse(const char *text, const char *what, struct error *error)
{
    const char *fault = text;
    if (!g_utf8_validate(text, -1, &fault)) {
        error_set(error, ERROR_BAD_REQUEST, "%s is not UTF-8 at byte %td; save it as UTF-8", what,
                  fault - text + 1);
        return NULL;
    }
    if (has_escaped_nul(text)) {
        error_set(error, ERROR_BAD_REQUEST, "%s holds a NUL character (\\u0000)", what);
        return NULL;
    }

    cJSON *json = cJSON_ParseWithOpts(text, &fault, true);
    if (!json && has_trailing_comma(text, fault))
        error_set(error, ERROR_BAD_REQUEST,
                  "%s is not valid JSON near byte %td: remove the comma before the closing bracket",
                  what, fault - text);
    else if (!json && *fault == '\0')
        error_set(error, ERROR_BAD_REQUEST,
                  "%s is not valid JSON: it ends too soon (with curl, use --form-string)", what);
    else if (!json)
        error_set(error, ERROR_BAD_REQUEST, "%s is not valid JSON at byte %td, before '%.*s'", what,
                  fault - text + 1, (int)min_size(strcspn(fault, "\r\n"), 30), fault);
    return json;
}

static bool append_scalar(GString *text, const cJSON *json)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (cJSON_IsString(json))
        g_string_append(text, json->valuestring);
    else if (cJSON_IsNumber(json))
        g_string_append(text, g_ascii_formatd(number, sizeof number, "%.15g", json->valuedouble));
    else if (cJSON_IsBool(json))
        g_string_append(text, cJSON_IsTrue(json) ? "true" : "false");
    else
        return false;
    return true;
}

/* An array may hold rows, as that is how people write a matrix. */
static bool append_list(GString *text, const cJSON *array)
{
    for (const cJSON *row = array->child; row; row = row->next) {
        const bool nested = cJSON_IsArray(row);
        for (const cJSON *item = nested ? row->child : row; item;
             item = nested ? item->next : NULL) {
            if (text->len > 0)
                g_string_append_c(text, ',');
            if (!append_scalar(text, item))
                return false;
        }
    }
    return true;
}

bool json_to_field(const cJSON *member, struct pool *pool, struct fields *fields,
                   struct error *error)
{
    if (cJSON_IsNull(member))
        return true;

    g_autoptr(GString) text = g_string_new(NULL);
    if (!(cJSON_IsArray(member) ? append_list(text, member) : append_scalar(text, member)))
        return error_set(error, ERROR_BAD_REQUEST,
                         "'%.40s' must be a string, a number, a boolean or an array of numbers",
                         member->string);
    const char *name = pool_copy(pool, member->string, strlen(member->string), error);
    const char *copy = pool_copy(pool, text->str, text->len, error);
    return name && copy && fields_add(fields, name, copy, error);
}

/* Puts a point before the last `decimals` digits. A reply has too many numbers for printf(). */
static void add_fixed_point(cJSON *object, const char *key, uint64_t value, int decimals)
{
    char text[24];
    char *start = text + sizeof text - 1;
    *start = '\0';
    for (int place = 0; value > 0 || place <= decimals; place++, value /= 10) {
        if (place == decimals && place > 0)
            *--start = '.';
        *--start = (char)('0' + value % 10);
    }
    cJSON_AddItemToObjectCS(object, key, cJSON_CreateRaw(start));
}

void json_add_integer(cJSON *object, const char *key, uint64_t value)
{
    add_fixed_point(object, key, value, 0);
}

void json_add_decimal(cJSON *object, const char *key, double value)
{
    add_fixed_point(object, key, (uint64_t)(fmin(fmax(value, 0), 1e15) * 1000 + 0.5), 3);
}

/* Most of a matrix is 0 or 1, which is not worth a call of printf(). */
static void append_number(GString *text, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (value == 0 || value == 1)
        g_string_append_c(text, value == 0 ? '0' : '1');
    else if (isfinite(value))
        g_string_append(text, g_ascii_formatd(number, sizeof number, "%.12g", value));
    else
        g_string_append(text, "null");
}

void json_add_numbers(cJSON *object, const char *key, const double *values, size_t count)
{
    g_autoptr(GString) text = g_string_sized_new(100);
    for (size_t i = 0; i < count; i++) {
        g_string_append_c(text, i == 0 ? '[' : ',');
        append_number(text, values[i]);
    }
    cJSON_AddItemToObjectCS(object, key, cJSON_CreateRaw(g_string_append_c(text, ']')->str));
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddItemToObjectCS(object, key,
                            text ? cJSON_CreateStringReference(text) : cJSON_CreateNull());
}

cJSON *json_words(const char *const *words)
{
    return cJSON_CreateStringArray(words, (int)g_strv_length((char **)words));
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static void append_escaped(GString *out, gunichar c)
{
    if (c < 0x10000)
        g_string_append_printf(out, "\\u%04x", c);
    else
        g_string_append_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (c >> 10), 0xdc00 + (c & 0x3ff));
}

GString *json_print(const cJSON *json)
{
    char *printed = cJSON_PrintBuffered(json, 1024, false);
    g_autofree char *valid = g_utf8_make_valid(printed, -1);
    cJSON_free(printed);

    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid;; at = g_utf8_next_char(at)) {
        const char *plain = at;
        while (g_ascii_isprint(*at))
            at++;
        g_string_append_len(out, plain, at - plain);
        if (*at == '\0')
            return out;
        append_escaped(out, g_utf8_get_char(at));
    }
}

GString *json_finish(cJSON *json)
{
    GString *text = g_string_append_c(json_print(json), '\n');
    cJSON_Delete(json);
    return text;
}
