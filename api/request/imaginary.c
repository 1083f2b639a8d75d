#include "api/request/imaginary.h"

#include <stdio.h>

#include "api/json.h"

static void copy_member(const cJSON *from, const char *name, cJSON *to, const char *new_name)
{
    const cJSON *member = cJSON_GetObjectItem(from, name);
    if (!member)
        return;
    cJSON_DeleteItemFromObject(to, new_name);
    cJSON_AddItemToObjectCS(to, new_name, cJSON_Duplicate(member, true));
}

/* The image is always turned upright and stripped, so `norotation` and `stripmeta` add nothing. */
static bool translate_step(const cJSON *step, cJSON *spec, cJSON *ops, struct error *error)
{
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(step, "operation"));
    const cJSON *params = cJSON_GetObjectItem(step, "params");
    const bool crops = g_strcmp0(name, "smartcrop") == 0;

    if (crops || g_strcmp0(name, "fit") == 0) {
        cJSON *resize = json_append_object(ops);
        json_add_text(resize, "op", "resize");
        copy_member(params, "width", resize, "width");
        copy_member(params, "height", resize, "height");
        json_add_text(resize, "fit", crops ? "cover" : NULL);
        json_add_text(resize, "gravity", crops ? "smart" : NULL);
    } else if (g_strcmp0(name, "autorotate") != 0 && g_strcmp0(name, "convert") != 0) {
        return error_set(error, ERROR_BAD_REQUEST,
                         "operation must be autorotate, convert, fit or smartcrop, not '%.40s'",
                         name ? name : "");
    }
    copy_member(params, "type", spec, "format");
    copy_member(params, "quality", spec, "quality");
    return true;
}

static bool translate(const cJSON *steps, cJSON *spec, struct error *error)
{
    if (!cJSON_IsArray(steps))
        return error_set(error, ERROR_BAD_REQUEST, "operations must be a JSON array");

    cJSON *ops = cJSON_AddArrayToObject(spec, "ops");
    json_add_text(spec, "frames", "first");
    json_add_text(spec, "depth", "8");
    /* A preview of most of a photo is better than none, and Nextcloud cannot ask for it. */
    json_add_text(spec, "partial", "true");
    for (const cJSON *step = steps->child; step; step = step->next)
        if (!translate_step(step, spec, ops, error))
            return false;
    return true;
}

bool imaginary_read(struct request_reader *reader, struct error *error)
{
    const char *text = fields_take(reader->fields, "operations");
    if (!text)
        return error_set(error, ERROR_BAD_REQUEST,
                         "/pipeline is imaginary's route and needs operations; rasterd's own is "
                         "/v1/pipeline");

    cJSON *steps = json_parse(text, "operations", error);
    cJSON *spec = cJSON_CreateObject();
    const bool ok =
        steps && translate(steps, spec, error) && request_read_spec(reader, NULL, spec, error);
    cJSON_Delete(spec);
    cJSON_Delete(steps);
    return ok;
}

void imaginary_add_size(struct reply *reply, struct shape shape)
{
    char number[16];
    snprintf(number, sizeof number, "%d", shape.width);
    reply_add_header(reply, "Image-Width", number);
    snprintf(number, sizeof number, "%d", shape.height);
    reply_add_header(reply, "Image-Height", number);
}

struct reply imaginary_refusal(const struct error *error)
{
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "message", error->detail);
    json_add_integer(json, "status", problems[error->code].status);

    struct reply reply = reply_text("application/json", json_finish(json));
    reply_set_error(&reply, error->code);
    return reply;
}
