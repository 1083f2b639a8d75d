#include "api/describe/catalog.h"

#include "api/json.h"
#include "api/request/options.h"

static const char *const type_names[] = {
    [PARAM_INTEGER] = "integer", [PARAM_NUMBER] = "number", [PARAM_BOOLEAN] = "boolean",
    [PARAM_WORD] = "word",       [PARAM_COLOR] = "color",   [PARAM_TEXT] = "text",
    [PARAM_NUMBERS] = "numbers",
};

cJSON *catalog_default(const struct param *param)
{
    if (!param->fallback)
        return NULL;
    const bool literal =
        param->type == PARAM_INTEGER || param->type == PARAM_NUMBER || param->type == PARAM_BOOLEAN;
    return literal ? cJSON_CreateRaw(param->fallback) : cJSON_CreateString(param->fallback);
}

static void add_range(cJSON *json, const struct param *param)
{
    if (param->type == PARAM_INTEGER || param->type == PARAM_NUMBER ||
        param->type == PARAM_NUMBERS) {
        cJSON_AddNumberToObject(json, "min", param->min);
        cJSON_AddNumberToObject(json, "max", param->max);
    }
    if (param->type == PARAM_NUMBERS)
        cJSON_AddNumberToObject(json, "max_count", param->max_count);
    if (param->type == PARAM_TEXT)
        cJSON_AddNumberToObject(json, "max_bytes", param->max);
    if (param->type == PARAM_WORD)
        cJSON_AddItemToObject(json, "values", json_words(param->words));
}

static void append_params(cJSON *array, const struct param *params)
{
    for (const struct param *param = params; param->name; param++) {
        cJSON *json = json_append_object(array);
        json_add_text(json, "name", param->name);
        json_add_text(json, "type", type_names[param->type]);
        add_range(json, param);
        cJSON_AddItemToObject(json, "default",
                              param->fallback ? catalog_default(param) : cJSON_CreateNull());
        cJSON_AddBoolToObject(json, "required", param->required);
        json_add_text(json, "help", param->help);
    }
}

GString *catalog_print(const struct service *service)
{
    (void)service;
    cJSON *json = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(json, "operations");
    for (const struct operation *const *each = operations; *each; each++) {
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "name", (*each)->name);
        json_add_text(entry, "alias", (*each)->alias);
        json_add_text(entry, "help", (*each)->help);
        cJSON_AddBoolToObject(entry, "needs_overlay", (*each)->needs_overlay);
        append_params(cJSON_AddArrayToObject(entry, "parameters"), (*each)->params);
    }

    cJSON *options = cJSON_AddArrayToObject(json, "options");
    append_params(options, output_options);
    append_params(options, request_options);
    return json_finish(json);
}
