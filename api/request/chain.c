#include "api/request/chain.h"

#include <string.h>

#include "api/json.h"
#include "api/names.h"
#include "api/request/options.h"

struct chain_reader {
    struct pool *pool;
    struct call calls[MAX_CALLS];
    int count;
};

const struct operation *operation_named(const char *name, struct error *error)
{
    for (const struct operation *const *each = operations; *each; each++)
        if (names_equal((*each)->name, name) ||
            ((*each)->alias && names_equal((*each)->alias, name)))
            return *each;

    struct suggestion suggestion = {.typed = name};
    for (const struct operation *const *each = operations; *each; each++)
        suggestion_offer(&suggestion, (*each)->name);
    suggestion_refuse(&suggestion, "operation", "GET /v1/operations", error);
    return NULL;
}

static bool name_the_step(const struct chain_reader *reader, const char *name, struct error *error)
{
    if (!name)
        return error_prefix(error, "step %d: ", reader->count + 1);
    return error_prefix(error, "step %d (%.40s): ", reader->count + 1, name);
}

static bool takes_text(const struct operation *operation)
{
    for (const struct param *param = operation->params; param->name; param++)
        if (param->type == PARAM_TEXT)
            return true;
    return false;
}

/* Finds a step's operation. An unknown name is often the previous step's text, cut at a comma. */
static const struct operation *step_operation(const struct chain_reader *reader, const char *name,
                                              struct error *error)
{
    const struct operation *operation = NULL;
    if (*name == '\0')
        error_set(error, ERROR_BAD_REQUEST, "it names no operation");
    else if (strchr(name, '='))
        error_set(error, ERROR_BAD_REQUEST,
                  "'%.40s' is no operation; put a colon before each parameter, as in "
                  "resize:width=512:height=384",
                  name);
    else if (!(operation = operation_named(name, error)) && reader->count > 0 &&
             takes_text(reader->calls[reader->count - 1].operation))
        g_strlcat(error->detail, " (put text with a comma in single quotes)", sizeof error->detail);
    return operation;
}

static bool check_no_options(const struct fields *fields, struct error *error)
{
    const char *name = fields_find_param(fields, output_options);
    if (!name)
        name = fields_find_param(fields, request_options);
    return !name ||
           error_set(error, ERROR_BAD_REQUEST, "%s holds for all steps; put it beside ops", name);
}

bool chain_check_beside(const struct fields *fields, struct error *error)
{
    for (const struct operation *const *each = operations; *each; each++) {
        const char *name = fields_find_param(fields, (*each)->params);
        if (name)
            return error_set(error, ERROR_BAD_REQUEST,
                             "%s is a parameter of an operation; put it in its step of ops, as in "
                             "%s:%s=VALUE",
                             name, (*each)->name, name);
    }
    return true;
}

static bool add_step(struct chain_reader *reader, const char *name, const struct fields *fields,
                     struct error *error)
{
    if (reader->count == MAX_CALLS)
        return error_set(error, ERROR_BAD_REQUEST, "ops may hold at most %d operations", MAX_CALLS);

    struct call *call = &reader->calls[reader->count];
    *call = (struct call){.operation = step_operation(reader, name, error)};
    if (!call->operation)
        return name_the_step(reader, NULL, error);
    const struct binding bindings[] = {{call->operation->params, call->values}, {0}};
    if (!check_no_options(fields, error) || !fields_bind(fields, bindings, reader->pool, error))
        return name_the_step(reader, call->operation->name, error);
    reader->count++;
    return true;
}

static bool finish(const struct chain_reader *reader, struct chain *chain, struct error *error)
{
    const size_t size = (size_t)reader->count * sizeof *reader->calls;
    *chain = (struct chain){pool_copy(reader->pool, reader->calls, size, error), reader->count};
    return chain->calls != NULL;
}

/* Cuts the text of `ops` into strings, in place. */
struct scanner {
    char *at;
    char ended_by; /* The separator after the last string, or NUL at the end. */
};

static char *cut(struct scanner *scanner, char *end)
{
    char *start = scanner->at;
    scanner->ended_by = *end;
    scanner->at = end + (*end != '\0');
    *end = '\0';
    return start;
}

static char *cut_name(struct scanner *scanner, const char *separators)
{
    return g_strstrip(cut(scanner, scanner->at + strcspn(scanner->at, separators)));
}

static bool starts_number(const char *text)
{
    text += strspn(text, " ");
    text += *text == '-' || *text == '+';
    text += *text == '.';
    return g_ascii_isdigit(*text);
}

static char *cut_plain_value(struct scanner *scanner)
{
    char *end = scanner->at + strcspn(scanner->at, ",:");
    while (*end == ',' && starts_number(end + 1))
        end += 1 + strcspn(end + 1, ",:");
    return cut(scanner, end);
}

/* A quote ends the value only before a separator, so "it's" needs no escape; '' is one quote. */
static char *cut_quoted_value(struct scanner *scanner)
{
    char *out = scanner->at;
    for (char *in = out + 1; *in; in++) {
        if (in[0] == '\'' && in[1] == '\'') {
            in++;
        } else if (in[0] == '\'') {
            char *next = in + 1 + strspn(in + 1, " \t\r\n");
            if (*next == '\0' || *next == ',' || *next == ':') {
                *out = '\0';
                return cut(scanner, next);
            }
        }
        *out++ = *in;
    }
    return NULL;
}

static bool scan_fields(struct scanner *scanner, struct fields *fields, struct error *error)
{
    while (scanner->ended_by == ':') {
        const char *name = cut_name(scanner, "=,:");
        if (scanner->ended_by != '=')
            return error_set(error, ERROR_BAD_REQUEST,
                             "'%.40s' is not name=value; put a value with a colon in single quotes",
                             name);
        const char *text =
            *scanner->at == '\'' ? cut_quoted_value(scanner) : cut_plain_value(scanner);
        if (!text)
            return error_set(error, ERROR_BAD_REQUEST, "the value of %.40s lacks its closing quote",
                             name);
        if (!fields_add(fields, name, text, error))
            return false;
    }
    return true;
}

static bool read_text(struct chain_reader *reader, const char *text, struct error *error)
{
    struct scanner scanner = {.at = pool_copy(reader->pool, text, strlen(text), error)};
    if (!scanner.at)
        return false;
    do {
        struct fields fields = {0};
        const char *name = cut_name(&scanner, ",:");
        if (!scan_fields(&scanner, &fields, error))
            return name_the_step(reader, name, error);
        if (!add_step(reader, name, &fields, error))
            return false;
    } while (scanner.ended_by == ',');
    return true;
}

bool chain_from_text(const char *text, struct pool *pool, struct chain *chain, struct error *error)
{
    struct chain_reader reader = {.pool = pool};
    return read_text(&reader, text, error) && finish(&reader, chain, error);
}

static bool read_json_step(struct chain_reader *reader, const cJSON *step, struct error *error)
{
    if (cJSON_IsString(step))
        return read_text(reader, step->valuestring, error);

    struct fields fields = {0};
    for (const cJSON *member = cJSON_IsObject(step) ? step->child : NULL; member;
         member = member->next)
        if (!json_to_field(member, reader->pool, &fields, error))
            return name_the_step(reader, NULL, error);

    const char *name = fields_take(&fields, "op");
    if (!name) {
        error_set(error, ERROR_BAD_REQUEST, "it must be an object such as {\"op\": \"gray\"}");
        return name_the_step(reader, NULL, error);
    }
    return add_step(reader, name, &fields, error);
}

bool chain_from_json(const cJSON *json, struct pool *pool, struct chain *chain, struct error *error)
{
    if (cJSON_IsString(json))
        return chain_from_text(json->valuestring, pool, chain, error);
    if (!cJSON_IsArray(json))
        return error_set(error, ERROR_BAD_REQUEST,
                         "ops must be an array such as [{\"op\": \"gray\"}]");

    struct chain_reader reader = {.pool = pool};
    for (const cJSON *step = json->child; step; step = step->next)
        if (!read_json_step(&reader, step, error))
            return false;
    return finish(&reader, chain, error);
}
