/* Gathers the outcomes of a batch's images, and makes its reply. */
#include <string.h>

#include "api/batch/request.h"
#include "api/json.h"
#include "api/reply/bundle.h"
#include "api/reply/report.h"

static int output_count(const struct batch_request *request)
{
    return request->batch.job->request.output_count;
}

/* Counts `size` twice, because it will be copied into the reply. */
static bool keep_with_copy(struct batch_request *request, size_t size, struct error *error)
{
    return batch_keep(&request->batch, 2 * size, error);
}

static char *result_name(const struct batch_request *request, int index, const struct job *image,
                         int output)
{
    const char *input = request->files.items[index].name;
    const char *extension = image->result.outputs[output].format->extension;
    if (!request->names_outputs)
        return g_strjoin(".", input, extension, NULL);
    return g_strjoin(".", input, image->request.outputs[output].name, extension, NULL);
}

/* Moves the files out of the job, and adds their names to `meta`. */
static bool keep_files(struct batch_request *request, int index, struct job *image, cJSON *meta,
                       struct error *error)
{
    struct batch_result *results = request->results + (size_t)index * output_count(request);
    cJSON *entry = cJSON_GetObjectItem(meta, "outputs")->child;
    for (int i = 0; entry; entry = entry->next, i++) {
        struct output *output = &image->result.outputs[i];
        results[i].name = result_name(request, index, image, i);
        json_add_text(entry, "file", results[i].name);
        if (!keep_with_copy(request, output->file.size + bundle_overhead(results[i].name), error))
            return false;
        results[i].media_type = output->format->media_type;
        results[i].file = buffer_take_trimmed(&output->file);
    }
    return true;
}

static bool keep_entry(struct batch_request *request, int index, const cJSON *meta,
                       const struct job *image, struct error *error)
{
    struct buffer entry = {0};
    bool ok;
    if (request->reply_form == REPLY_JSON && image->error.code == ERROR_NONE) {
        ok = bundle_append_json(&entry, meta, image->result.outputs, error);
    } else {
        g_autoptr(GString) text = json_print(meta);
        ok = buffer_append(&entry, text->str, text->len, error);
    }
    request->entries[index] = buffer_take_trimmed(&entry);
    return ok && keep_with_copy(request, request->entries[index].size + 1, error);
}

static bool stack_outputs(struct batch_request *request, int index, const struct job *image,
                          struct error *error)
{
    *error = image->error;
    for (int i = 0; i < output_count(request) && error->code == ERROR_NONE; i++)
        stack_add(&request->stacks[i], index, &image->result.outputs[i], &request->batch,
                  request->reply_form == REPLY_IMAGE ? 1 : 2, error);
    return error->code == ERROR_NONE || error_prefix(error, "image %d ('%.150s'): ", index + 1,
                                                     request->files.items[index].name);
}

bool batch_take_outcome(struct batch *batch, int index, struct job *image, struct error *error)
{
    struct batch_request *request = (struct batch_request *)batch;
    const bool done = image->error.code == ERROR_NONE;
    if (request->stacks && !stack_outputs(request, index, image, error))
        return false;
    if (request->reply_form == REPLY_IMAGE)
        return true;

    cJSON *meta = cJSON_CreateObject();
    json_add_text(meta, "name", request->files.items[index].name);
    if (done)
        report_add_images(meta, image, request->id);
    else
        problem_describe(cJSON_AddObjectToObject(meta, "error"), &image->error, request->id);
    const bool has_files = done && !request->stacks && request->reply_form != REPLY_JSON;
    const bool ok = (!has_files || keep_files(request, index, image, meta, error)) &&
                    keep_entry(request, index, meta, image, error);
    cJSON_Delete(meta);
    return ok;
}

/* Frees the entries as it goes. */
static bool join_entries(struct batch_request *request, struct buffer *out, struct error *error)
{
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "id", request->id);
    g_autoptr(GString) head = json_print(json);
    cJSON_Delete(json);
    g_string_append(g_string_truncate(head, head->len - 1), ",\"images\":[");

    size_t size = head->len + strlen("]}\n");
    for (int i = 0; i < request->files.count; i++)
        size += request->entries[i].size + 1;
    bool ok = buffer_reserve(out, size, error) && buffer_append(out, head->str, head->len, error);
    for (int i = 0; ok && i < request->files.count; i++) {
        struct buffer *entry = &request->entries[i];
        ok = buffer_append(out, ",", i > 0, error) &&
             buffer_append(out, entry->data, entry->size, error);
        buffer_free(entry);
    }
    return ok && buffer_append(out, "]}\n", strlen("]}\n"), error);
}

static size_t result_count(const struct batch_request *request)
{
    return request->results ? (size_t)request->files.count * (size_t)output_count(request) : 0;
}

static bool bundle_results(const struct batch_request *request, struct bytes meta,
                           struct reply *reply, struct error *error)
{
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct bundle_file));
    for (size_t i = 0; i < result_count(request); i++) {
        const struct batch_result *result = &request->results[i];
        const struct bundle_file file = {
            result->name, result->name, result->media_type, {result->file.data, result->file.size}};
        if (result->name)
            g_array_append_val(files, file);
    }
    for (int i = 0; request->stacks && i < output_count(request); i++) {
        const struct stack *stack = &request->stacks[i];
        const struct bundle_file file = {stack->output->name,
                                         stack->file_name,
                                         npy_format.media_type,
                                         {stack->file.data, stack->file.size}};
        g_array_append_val(files, file);
    }
    return bundle_files(meta, (struct bundle_file *)files->data, (int)files->len,
                        request->reply_form, reply, error);
}

bool batch_reply(struct job *job, struct reply *reply, struct error *error)
{
    struct batch_request *request = (struct batch_request *)job->batch;
    for (int i = 0; request->stacks && i < output_count(request); i++)
        if (!stack_check(&request->stacks[i], &request->files, error))
            return false;
    if (request->stacks && request->reply_form == REPLY_IMAGE) {
        *reply = reply_buffer(npy_format.media_type, buffer_take_trimmed(&request->stacks->file));
        return true;
    }

    struct buffer meta = {0};
    bool ok = join_entries(request, &meta, error);
    if (ok && request->reply_form == REPLY_JSON)
        *reply = reply_buffer("application/json", buffer_take_trimmed(&meta));
    else
        ok = ok && bundle_results(request, (struct bytes){meta.data, meta.size}, reply, error);
    buffer_free(&meta);
    return ok;
}

void batch_free_results(struct job *job)
{
    struct batch_request *request = (struct batch_request *)job->batch;
    for (int i = 0; i < request->files.count; i++)
        buffer_free(&request->entries[i]);
    for (size_t i = 0; i < result_count(request); i++) {
        g_free(request->results[i].name);
        buffer_free(&request->results[i].file);
    }
    for (int i = 0; request->stacks && i < output_count(request); i++)
        buffer_free(&request->stacks[i].file);
}
