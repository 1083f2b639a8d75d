#include "api/reply/outcome.h"

#include "api/json.h"
#include "api/reply/bundle.h"
#include "api/reply/report.h"

enum {
    MAX_META_BYTES = 2000 /* Of X-Rasterd-Meta. Proxies refuse headers of a few KiB. */
};

static void drop_some_meta(cJSON *meta)
{
    if (cJSON_HasObjectItem(meta, "ops")) {
        cJSON_DeleteItemFromObject(meta, "ops");
    } else if (cJSON_GetArraySize(cJSON_GetObjectItem(meta, "outputs")) > 1) {
        cJSON_DeleteItemFromObject(meta, "outputs");
    } else {
        cJSON *warnings = cJSON_GetObjectItem(meta, "warnings");
        cJSON_DeleteItemFromArray(warnings, cJSON_GetArraySize(warnings) - 1);
    }
}

static void add_meta_header(struct reply *reply, cJSON *meta)
{
    for (;; drop_some_meta(meta)) {
        g_autoptr(GString) text = json_print(meta);
        if (text->len <= MAX_META_BYTES) {
            reply_add_header(reply, "X-Rasterd-Meta", text->str);
            return;
        }
    }
}

static void add_timing_header(struct reply *reply, const cJSON *meta)
{
    g_autoptr(GString) text = g_string_sized_new(200);
    const cJSON *stage = cJSON_GetObjectItem(meta, "timing_ms")->child;
    for (; stage; stage = stage->next) {
        g_string_append(text, stage->string);
        g_string_append(text, ";dur=");
        g_string_append(text, stage->valuestring);
        g_string_append(text, stage->next ? ", " : "");
    }
    reply_add_header(reply, "Server-Timing", text->str);
}

static bool reply_with_images(struct job *job, enum reply_form form, cJSON *meta,
                              struct reply *reply, struct error *error)
{
    struct output *outputs = job->result.outputs;
    if (form == REPLY_IMAGE) {
        *reply = reply_bytes(outputs->format->media_type,
                             (struct bytes){outputs->file.data, outputs->file.size});
    } else {
        if (!bundle_make(job, meta, form, reply, error))
            return false;
        result_free_files(&job->result);
    }
    add_timing_header(reply, meta);
    add_meta_header(reply, meta);
    return true;
}

bool outcome_reply(struct job *job, enum reply_form form, const char *id, struct reply *reply,
                   struct error *error)
{
    if (job->kind != JOB_IMAGE) {
        cJSON *report = job->kind == JOB_INFO ? report_info(job) : report_benchmark(job, id);
        *reply = reply_text("application/json", json_finish(report));
        result_free_files(&job->result);
        result_free_files(&job->gpu_result);
        return true;
    }
    cJSON *meta = report_images(job, id);
    const bool ok = reply_with_images(job, form, meta, reply, error);
    cJSON_Delete(meta);
    return ok;
}
