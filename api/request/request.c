#include "api/request/request.h"

#include <stdio.h>
#include <string.h>

#include "api/json.h"
#include "api/names.h"
#include "api/request/chain.h"
#include "api/request/tensor.h"

enum {
    MAX_OUTPUT_NAME = 64
};

/* These fields are removed before fields_bind(). It gets their names only to suggest them. */
static const struct param pipeline_names[] = {
    {.name = "ops"}, {.name = "spec"}, {.name = "outputs"}, {0}};
static const struct param output_names[] = {{.name = "ops"}, {.name = "name"}, {0}};

/* A struct, so that an output can start from a copy of the request's. */
struct output_values {
    struct value items[OUTPUT_OPTION_COUNT];
};

/* The members of a spec that are arrays of objects, and so cannot become fields. */
struct nested {
    const cJSON *ops;
    const cJSON *outputs;
};

static bool read_options(struct request_reader *reader, struct binding own, enum reply_form usual,
                         struct output_values *defaults, struct error *error)
{
    struct value values[REQUEST_OPTION_COUNT] = {0};
    const struct binding bindings[] = {own,
                                       {output_options, defaults->items},
                                       {request_options, values},
                                       reader->route_options,
                                       {0}};
    if (!fields_bind(reader->fields, bindings, reader->pool, error))
        return false;

    options_apply_to_request(values, reader->request);
    reader->request->background = defaults->items[OPTION_BACKGROUND];
    reader->reply_form_given = values[OPTION_REPLY].given;
    reader->reply_form =
        values[OPTION_REPLY].given ? (enum reply_form)values[OPTION_REPLY].integer : usual;
    return true;
}

static bool add_output(struct request_reader *reader, const char *name, struct chain chain,
                       const struct output_values *values, struct error *error)
{
    if (values->items[OPTION_COLORS].given && values->items[OPTION_DEPTH].given)
        return error_set(error, ERROR_BAD_REQUEST,
                         "colors asks for a palette, and depth rules one out; give only one");
    struct output_request *output = &reader->request->outputs[reader->request->output_count];
    *output = (struct output_request){.name = name, .chain = chain};
    if (options_apply_to_output(values->items, &reader->accepted, output))
        reader->negotiated = true;
    if (!tensor_options_apply(values->items, &output->wish, error))
        return false;
    reader->request->output_count++;
    return true;
}

static bool read_single_output(struct request_reader *reader, struct binding own,
                               struct chain chain, struct error *error)
{
    struct output_values values = {0};
    return read_options(reader, own, REPLY_IMAGE, &values, error) &&
           add_output(reader, "image", chain, &values, error);
}

bool request_read_chain(struct request_reader *reader, struct chain chain, struct error *error)
{
    static const struct param none[] = {{0}};
    return read_single_output(reader, (struct binding){none, NULL}, chain, error);
}

bool request_read_operation(struct request_reader *reader, struct error *error)
{
    const struct operation *operation = reader->operation;
    const char *misplaced = fields_find_param(reader->fields, pipeline_names);
    if (misplaced)
        return error_set(error, ERROR_BAD_REQUEST, "%s is for /v1/pipeline, not this route",
                         misplaced);
    if (!operation)
        return request_read_chain(reader, (struct chain){0}, error);

    struct call *call = pool_alloc(reader->pool, sizeof *call, error);
    if (!call)
        return false;
    call->operation = operation;
    const struct binding own = {operation->params, call->values};
    return read_single_output(reader, own, (struct chain){call, 1}, error) ||
           error_prefix(error, "%s: ", operation->name);
}

static bool read_members(const cJSON *object, struct pool *pool, struct fields *fields,
                         struct nested *nested, struct error *error)
{
    if (!cJSON_IsObject(object))
        return error_set(error, ERROR_BAD_REQUEST,
                         "it must be an object such as {\"ops\": [{\"op\": \"gray\"}]}");

    for (const cJSON *member = object->child; member; member = member->next) {
        const cJSON **slot = names_equal(member->string, "ops")       ? &nested->ops
                             : names_equal(member->string, "outputs") ? &nested->outputs
                                                                      : NULL;
        if (slot && *slot)
            return error_set(error, ERROR_BAD_REQUEST, "%s is given twice", member->string);
        if (slot)
            *slot = cJSON_IsNull(member) ? NULL : member;
        else if (!json_to_field(member, pool, fields, error))
            return false;
    }
    return true;
}

/* Names become file names, perhaps on a system that ignores case. */
static bool check_output_name(const struct request *request, const char *name, struct error *error)
{
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");
    if (length == 0 || length > MAX_OUTPUT_NAME || name[length] != '\0' ||
        names_equal(name, "meta"))
        return error_set(error, ERROR_BAD_REQUEST,
                         "name must be up to %d letters, digits, - and _, and not 'meta'; '%.70s' "
                         "will not do",
                         MAX_OUTPUT_NAME, name);
    for (int i = 0; i < request->output_count; i++)
        if (g_ascii_strcasecmp(request->outputs[i].name, name) == 0)
            return error_set(error, ERROR_BAD_REQUEST, "output %d has the name '%s' already", i + 1,
                             name);
    return true;
}

static const char *take_output_name(struct request_reader *reader, struct fields *fields,
                                    struct error *error)
{
    const char *name = fields_take(fields, "name");
    if (!name) {
        char numbered[24];
        snprintf(numbered, sizeof numbered, "image%d", reader->request->output_count + 1);
        name = pool_copy(reader->pool, numbered, strlen(numbered), error);
    }
    return name && check_output_name(reader->request, name, error) ? name : NULL;
}

static bool read_output(struct request_reader *reader, const cJSON *json,
                        struct output_values values, struct error *error)
{
    struct fields fields = {0};
    struct nested nested = {0};
    if (!read_members(json, reader->pool, &fields, &nested, error))
        return false;
    if (nested.outputs)
        return error_set(error, ERROR_BAD_REQUEST, "an output cannot have outputs of its own");
    const char *option = fields_find_param(&fields, request_options);
    if (option)
        return error_set(error, ERROR_BAD_REQUEST,
                         "%s holds for the whole request; put it beside outputs", option);

    const char *name = take_output_name(reader, &fields, error);
    struct value unused[COUNT_OF(output_names)] = {0};
    const struct binding bindings[] = {{output_options, values.items}, {output_names, unused}, {0}};
    struct chain chain = {0};
    if (!name || !chain_check_beside(&fields, error) ||
        !fields_bind(&fields, bindings, reader->pool, error) ||
        (nested.ops && !chain_from_json(nested.ops, reader->pool, &chain, error)))
        return false;
    return add_output(reader, name, chain, &values, error);
}

static bool read_outputs(struct request_reader *reader, struct binding own, const cJSON *outputs,
                         struct error *error)
{
    const int count = cJSON_IsArray(outputs) ? cJSON_GetArraySize(outputs) : 0;
    if (count < 1 || count > MAX_OUTPUTS)
        return error_set(error, ERROR_BAD_REQUEST, "outputs must be an array of 1 to %d objects",
                         MAX_OUTPUTS);

    struct output_values defaults = {0};
    if (!read_options(reader, own, REPLY_MULTIPART, &defaults, error))
        return false;
    if (reader->reply_form == REPLY_IMAGE && count > 1)
        return error_set(error, ERROR_BAD_REQUEST,
                         "reply=image holds one output, not %d; use multipart, tar or json", count);

    for (const cJSON *output = outputs->child; output; output = output->next)
        if (!read_output(reader, output, defaults, error))
            return error_prefix(error, "output %d: ", reader->request->output_count + 1);
    return true;
}

bool request_read_spec(struct request_reader *reader, const char *ops, const cJSON *spec,
                       struct error *error)
{
    struct nested nested = {0};
    if (spec && !read_members(spec, reader->pool, reader->fields, &nested, error))
        return error_prefix(error, "spec: ");
    if (ops && nested.ops)
        return error_set(error, ERROR_BAD_REQUEST, "ops is given both in spec and beside it");
    if (fields_take(reader->fields, "outputs") || fields_take(reader->fields, "spec"))
        return error_set(error, ERROR_BAD_REQUEST,
                         "outputs belongs in one JSON spec: spec={\"outputs\": [...]}");

    struct chain chain = {0};
    if (!chain_check_beside(reader->fields, error) ||
        (ops && !chain_from_text(ops, reader->pool, &chain, error)) ||
        (nested.ops && !chain_from_json(nested.ops, reader->pool, &chain, error)))
        return false;

    struct value unused[COUNT_OF(pipeline_names)] = {0};
    const struct binding own = {pipeline_names, unused};
    if (nested.outputs) {
        reader->request->trunk = chain;
        reader->names_outputs = true;
        return read_outputs(reader, own, nested.outputs, error);
    }
    if (!read_single_output(reader, own, chain, error))
        return false;
    return ops || spec ||
           error_set(error, ERROR_BAD_REQUEST,
                     "a pipeline needs ops, such as ops=gray,blur:sigma=2, or a JSON spec; "
                     "ops=copy only converts");
}

bool request_read_pipeline(struct request_reader *reader, struct error *error)
{
    const char *ops = fields_take(reader->fields, "ops");
    const char *text = fields_take(reader->fields, "spec");
    cJSON *spec = text ? json_parse(text, "spec", error) : NULL;
    const bool ok = (spec || !text) && request_read_spec(reader, ops, spec, error);
    cJSON_Delete(spec);
    return ok;
}

static bool chain_needs_overlay(struct chain chain)
{
    for (int i = 0; i < chain.count; i++)
        if (chain.calls[i].operation->needs_overlay)
            return true;
    return false;
}

bool request_needs_overlay(const struct request *request)
{
    for (int i = 0; i < request->output_count; i++)
        if (chain_needs_overlay(request->outputs[i].chain))
            return true;
    return chain_needs_overlay(request->trunk);
}

void request_take_overlay(struct request *request, struct bytes overlay, struct warnings *warnings)
{
    if (request_needs_overlay(request))
        request->overlay = overlay;
    else if (overlay.size > 0)
        warnings_add(warnings, "no operation uses the overlay");
}
