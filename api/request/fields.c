#include "api/request/fields.h"

#include <glib.h>
#include <string.h>

#include "api/encoding.h"
#include "api/names.h"

static int find_field(const struct fields *fields, const char *name)
{
    for (int i = 0; i < fields->count; i++)
        if (names_equal(fields->items[i].name, name))
            return i;
    return -1;
}

bool fields_add(struct fields *fields, const char *name, const char *text, struct error *error)
{
    const int earlier = find_field(fields, name);
    if (earlier >= 0)
        return strcmp(fields->items[earlier].text, text) == 0 ||
               error_set(error, ERROR_BAD_REQUEST,
                         "%.40s is given twice, with different values; keep one", name);
    if (fields->count == MAX_FIELDS)
        return error_set(error, ERROR_BAD_REQUEST, "there are more than %d parameters", MAX_FIELDS);
    fields->items[fields->count++] = (struct field){name, text};
    return true;
}

bool fields_add_query(struct fields *fields, char *query, struct error *error)
{
    g_strdelimit(query, "+", ' ');
    for (char *pair; (pair = strsep(&query, "&"));) {
        if (*pair == '\0')
            continue;
        char *name = strsep(&pair, "=");
        if (!percent_decode(name) || (pair && !percent_decode(pair)))
            return error_set(error, ERROR_BAD_REQUEST, "the query holds a NUL byte (%%00)");
        if (!fields_add(fields, name, pair ? pair : "", error))
            return false;
    }
    return true;
}

const char *fields_take(struct fields *fields, const char *name)
{
    const int index = find_field(fields, name);
    if (index < 0)
        return NULL;
    struct field *field = &fields->items[index];
    const char *text = field->text;
    fields->count--;
    memmove(field, field + 1, (size_t)(fields->count - index) * sizeof *field);
    return text;
}

const char *fields_find_param(const struct fields *fields, const struct param *params)
{
    for (; params->name; params++)
        if (find_field(fields, params->name) >= 0)
            return params->name;
    return NULL;
}

static bool refuse_unknown(const char *name, const struct binding *bindings, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct binding *binding = bindings; binding->params; binding++)
        for (const struct param *param = binding->params; param->name; param++)
            suggestion_offer(&suggestion, param->name);
    return suggestion_refuse(&suggestion, "parameter", "GET /v1/operations", error);
}

static bool refuse_absent(const struct param *param, const char *fault, struct error *error)
{
    char accepted[200];
    param_describe(param, accepted, sizeof accepted);
    return error_set(error, ERROR_BAD_REQUEST, "%s %s; give %s", param->name, fault, accepted);
}

static bool bind_field(struct field field, const struct binding *bindings, struct pool *pool,
                       struct error *error)
{
    for (const struct binding *binding = bindings; binding->params; binding++) {
        for (int i = 0; binding->params[i].name; i++) {
            const struct param *param = &binding->params[i];
            if (!names_equal(param->name, field.name))
                continue;
            if (*field.text == '\0')
                return refuse_absent(param, "is empty (a # ends a URL: write it as %23)", error);
            return param_parse(param, field.text, pool, &binding->values[i], error);
        }
    }
    return refuse_unknown(field.name, bindings, error);
}

static bool bind_default(const struct param *param, struct value *value, struct pool *pool,
                         struct error *error)
{
    if (param->required)
        return refuse_absent(param, "is required", error);
    if (param->fallback && !param_parse(param, param->fallback, pool, value, error))
        return false;
    value->given = false;
    return true;
}

bool fields_bind(const struct fields *fields, const struct binding *bindings, struct pool *pool,
                 struct error *error)
{
    for (int i = 0; i < fields->count; i++)
        if (!bind_field(fields->items[i], bindings, pool, error))
            return false;

    for (const struct binding *binding = bindings; binding->params; binding++)
        for (int i = 0; binding->params[i].name; i++)
            if (!binding->values[i].given &&
                !bind_default(&binding->params[i], &binding->values[i], pool, error))
                return false;
    return true;
}
