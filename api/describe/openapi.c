#include "api/describe/openapi.h"

#include <string.h>

#include "api/assets.h"
#include "api/describe/catalog.h"
#include "api/json.h"
#include "api/reply/reply.h"
#include "api/routes.h"
#include "config.h"

/* Follows a path such as "components/schemas", making the objects that are missing. */
static cJSON *at(cJSON *json, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, "/", -1);
    for (char **key = keys; *key; key++) {
        cJSON *member = cJSON_GetObjectItemCaseSensitive(json, *key);
        json = member ? member : cJSON_AddObjectToObject(json, *key);
    }
    return json;
}

static void refer(cJSON *json, const char *kind, const char *name)
{
    g_autofree char *target = g_strdup_printf("#/components/%s/%s", kind, name);
    cJSON_AddStringToObject(json, "$ref", target);
}

static void describe_number(cJSON *schema, const struct param *param)
{
    json_add_text(schema, "type", param->type == PARAM_INTEGER ? "integer" : "number");
    cJSON_AddNumberToObject(schema, "minimum", param->min);
    cJSON_AddNumberToObject(schema, "maximum", param->max);
}

static void describe_value(cJSON *schema, const struct param *param)
{
    switch (param->type) {
    case PARAM_INTEGER:
    case PARAM_NUMBER:
        describe_number(schema, param);
        break;
    case PARAM_BOOLEAN:
        json_add_text(schema, "type", "boolean");
        break;
    case PARAM_WORD:
        json_add_text(schema, "type", "string");
        cJSON_AddItemToObject(schema, "enum", json_words(param->words));
        break;
    case PARAM_COLOR:
        json_add_text(schema, "type", "string");
        json_add_text(schema, "pattern", "^#?([0-9A-Fa-f]{2}){3,4}$");
        break;
    case PARAM_TEXT:
        json_add_text(schema, "type", "string");
        json_add_integer(schema, "minLength", 1);
        cJSON_AddNumberToObject(schema, "maxLength", param->max);
        break;
    case PARAM_NUMBERS:
        json_add_text(schema, "type", "array");
        json_add_integer(schema, "minItems", 1);
        cJSON_AddNumberToObject(schema, "maxItems", param->max_count);
        describe_number(at(schema, "items"), param);
        break;
    }
    if (param->fallback)
        cJSON_AddItemToObject(schema, "default", catalog_default(param));
}

static void describe_query_parameter(cJSON *json, const struct param *param)
{
    json_add_text(json, "name", param->name);
    json_add_text(json, "in", "query");
    json_add_text(json, "description", param->help);
    cJSON_AddBoolToObject(json, "required", param->required);
    if (param->type == PARAM_NUMBERS)
        cJSON_AddFalseToObject(json, "explode");
    describe_value(at(json, "schema"), param);
}

static void add_properties(cJSON *schema, const struct param *params)
{
    for (const struct param *param = params; param->name; param++) {
        cJSON *property = at(at(schema, "properties"), param->name);
        json_add_text(property, "description", param->help);
        describe_value(property, param);
        if (param->required)
            cJSON_AddItemToArray(at(schema, "required"), cJSON_CreateString(param->name));
    }
}

static void describe_step(cJSON *schema, const struct operation *operation)
{
    json_add_text(schema, "title", operation->name);
    json_add_text(schema, "type", "object");
    cJSON_AddFalseToObject(schema, "additionalProperties");
    cJSON_AddItemToObject(schema, "required", json_words((const char *[]){"op", NULL}));
    cJSON_AddItemToObject(at(schema, "properties/op"), "enum",
                          json_words((const char *[]){operation->name, operation->alias, NULL}));
    add_properties(schema, operation->params);
}

static void complete_components(cJSON *components)
{
    const struct param *const option_lists[] = {output_options, request_options};
    cJSON *schemas = at(components, "schemas");
    for (size_t i = 0; i < COUNT_OF(option_lists); i++) {
        add_properties(at(schemas, "Spec"), option_lists[i]);
        for (const struct param *option = option_lists[i]; option->name; option++)
            describe_query_parameter(at(at(components, "parameters"), option->name), option);
    }
    add_properties(at(schemas, "Output"), output_options);
    json_add_integer(at(schemas, "Spec/properties/outputs"), "maxItems", MAX_OUTPUTS);
    json_add_integer(at(schemas, "Steps"), "maxItems", MAX_CALLS);

    for (const struct operation *const *each = operations; *each; each++)
        describe_step(json_append_object(at(schemas, "Step/oneOf")), *each);
    for (enum error_code code = ERROR_NONE + 1; code < ERROR_CODE_COUNT; code++)
        cJSON_AddItemToArray(at(schemas, "Problem/properties/code/enum"),
                             cJSON_CreateString(problems[code].code));
}

static void describe_responses(cJSON *responses, const struct route *route)
{
    cJSON *success = at(responses, "200");
    if (route->media_type) {
        g_autofree char *type = g_strndup(route->media_type, strcspn(route->media_type, ";"));
        cJSON *content = cJSON_AddObjectToObject(at(success, "content"), type);
        json_add_text(success, "description", "Success.");
        if (route->schema)
            refer(at(content, "schema"), "schemas", route->schema);
    } else {
        refer(success, "responses", route->batch ? "Batch" : "Images");
    }
    refer(at(responses, "default"), "responses", route->imaginary ? "ImaginaryError" : "Problem");
}

static void describe_parameters(cJSON *list, const struct route *route)
{
    for (const char *const *name = route->own_fields; *name; name++)
        refer(json_append_object(list), "parameters", *name);
    if (route->imaginary)
        return;
    for (const struct param *option = output_options; option->name; option++)
        refer(json_append_object(list), "parameters", option->name);
    for (const struct param *option = request_options; option->name; option++)
        refer(json_append_object(list), "parameters", option->name);
}

static void describe_route(cJSON *paths, const struct route *route, const struct param *params)
{
    cJSON *json = at(cJSON_AddObjectToObject(paths, route->path), route->read ? "post" : "get");
    g_autofree char *last_word = g_strdelimit(g_strdup(strrchr(route->path, '/') + 1), ".", '_');
    cJSON_AddStringToObject(json, "operationId", route->imaginary ? "imaginary" : last_word);
    json_add_text(json, "description", route->summary);
    if (route->open)
        cJSON_AddArrayToObject(json, "security");
    describe_responses(at(json, "responses"), route);
    if (!route->read)
        return;

    cJSON *list = cJSON_AddArrayToObject(json, "parameters");
    for (; params && params->name; params++)
        describe_query_parameter(json_append_object(list), params);
    describe_parameters(list, route);
    refer(at(json, "requestBody"), "requestBodies", route->batch ? "Batch" : "Image");
}

GString *openapi_print(const struct service *service)
{
    (void)service;
    cJSON *json = cJSON_Parse(openapi_json);
    json_add_text(at(json, "info"), "version", PACKAGE_VERSION);
    complete_components(at(json, "components"));

    for (const struct operation *const *each = operations; *each; each++) {
        g_autofree char *path = g_strconcat(OPERATION_PREFIX, (*each)->name, NULL);
        const struct route route = {path, (*each)->help, .read = request_read_operation};
        describe_route(at(json, "paths"), &route, (*each)->params);
    }
    for (const struct route *route = routes; route->path; route++)
        if (route->summary)
            describe_route(at(json, "paths"), route, NULL);
    return json_finish(json);
}
