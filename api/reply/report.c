#include "api/reply/report.h"

#include <math.h>
#include <string.h>

#include "api/json.h"

const char *const stage_names[STAGE_COUNT] = {
    [STAGE_RECEIVE] = "receive",   [STAGE_FETCH] = "fetch",   [STAGE_QUEUE] = "queue",
    [STAGE_UPLOAD] = "upload",     [STAGE_DECODE] = "decode", [STAGE_KERNEL] = "kernel",
    [STAGE_DOWNLOAD] = "download", [STAGE_ENCODE] = "encode", [STAGE_TOTAL] = "total",
};

static void add_size(cJSON *json, struct shape shape, int frames, size_t bytes)
{
    json_add_integer(json, "width", (uint64_t)shape.width);
    json_add_integer(json, "height", (uint64_t)shape.height);
    json_add_integer(json, "channels", (uint64_t)shape.channels);
    json_add_integer(json, "frames", (uint64_t)frames);
    json_add_integer(json, "bytes", bytes);
}

static void add_input(cJSON *json, const struct picture *picture, const char *decoder)
{
    const struct frame *first = &picture->frames[0];
    const struct picture *upload = picture->container ?: picture;
    json_add_text(json, "format", upload->format->name);
    if (decoder)
        json_add_text(json, "decoder", decoder);
    const struct shape square = shape_with_square_pixels(first->shape, first->pixel_aspect);
    add_size(json, shape_upright(square, first->orientation), picture->stored_frames,
             upload->file.size);
}

static void add_result(cJSON *json, const struct job *job, const struct result *result)
{
    const struct request *request = &job->request;
    cJSON *outputs = cJSON_AddArrayToObject(json, "outputs");
    for (int i = 0; i < request->output_count; i++) {
        const struct output *output = &result->outputs[i];
        cJSON *entry = json_append_object(outputs);
        json_add_text(entry, "name", request->outputs[i].name);
        json_add_text(entry, "format", output->format->name);
        json_add_text(entry, "encoder", output->encoder);
        add_size(entry, output->shape, output->frame_count, output->file.size);
        json_add_numbers(entry, "transform", output->transform.at, COUNT_OF(output->transform.at));
        if (output->format->is_placeholder) {
            g_autofree char *text = g_strndup((const char *)output->file.data, output->file.size);
            cJSON_AddStringToObject(entry, "placeholder", text);
        }
        if (output->quality)
            json_add_integer(entry, "quality", (uint64_t)output->quality);
    }

    cJSON *timing = cJSON_AddObjectToObject(json, "timing_ms");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        json_add_decimal(timing, stage_names[stage], result->ms[stage]);

    cJSON *ops = cJSON_AddArrayToObject(json, "ops");
    for (int i = 0; i < result->op_time_count; i++) {
        cJSON *entry = json_append_object(ops);
        json_add_text(entry, "op", result->op_times[i].name);
        json_add_decimal(entry, "ms", result->op_times[i].ms);
    }
}

static void add_warnings(cJSON *json, const struct warnings *warnings)
{
    cJSON *array = cJSON_AddArrayToObject(json, "warnings");
    for (int i = 0; i < warnings->count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateStringReference(warnings->text[i]));
}

void report_add_images(cJSON *json, const struct job *job, const char *id)
{
    json_add_text(json, "id", id);
    json_add_text(json, "device", job->result.device);
    json_add_integer(json, "worker", (uint64_t)job->worker);
    add_input(cJSON_AddObjectToObject(json, "input"), &job->picture, job->result.decoder);
    add_result(json, job, &job->result);
    add_warnings(json, &job->warnings);
}

cJSON *report_images(const struct job *job, const char *id)
{
    cJSON *json = cJSON_CreateObject();
    report_add_images(json, job, id);
    return json;
}

cJSON *report_info(const struct job *job)
{
    cJSON *json = cJSON_CreateObject();
    add_input(json, &job->picture, NULL);
    json_add_integer(json, "orientation", (uint64_t)job->picture.orientation);
    json_add_text(json, "profile", job->picture.profile);
    json_add_integer(json, "depth", (uint64_t)job->picture.depth);
    cJSON_AddBoolToObject(json, "alpha",
                          channels_have_alpha(job->picture.frames[0].shape.channels));
    if (job->picture.density.x > 0)
        json_add_decimal(json, "dpi", job->picture.density.x);
    else
        cJSON_AddNullToObject(json, "dpi");
    json_add_text(json, "taken_at", job->picture.taken_at[0] ? job->picture.taken_at : NULL);
    add_warnings(json, &job->warnings);
    return json;
}

static void add_pass(cJSON *json, const char *key, const struct job *job,
                     const struct result *result)
{
    cJSON *pass = cJSON_AddObjectToObject(json, key);
    json_add_text(pass, "decoder", result->decoder);
    add_result(pass, job, result);
}

/* Receiving and queueing are the same for both devices, so they are no part of the comparison. */
static double working_ms(const struct result *result)
{
    return result->ms[STAGE_TOTAL] - result->ms[STAGE_RECEIVE] - result->ms[STAGE_QUEUE];
}

static double speedup(double cpu_ms, double gpu_ms)
{
    const double resolution = 0.001;
    return fmax(cpu_ms, resolution) / fmax(gpu_ms, resolution);
}

cJSON *report_benchmark(const struct job *job, const char *id)
{
    const struct result *cpu = &job->result, *gpu = &job->gpu_result;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "id", id);
    add_input(cJSON_AddObjectToObject(json, "input"), &job->picture, NULL);
    add_pass(json, "cpu", job, cpu);

    if (gpu->device) {
        add_pass(json, "gpu", job, gpu);
        cJSON *ratios = cJSON_AddObjectToObject(json, "speedup");
        json_add_decimal(ratios, "kernel", speedup(cpu->ms[STAGE_KERNEL], gpu->ms[STAGE_KERNEL]));
        json_add_decimal(ratios, "total", speedup(working_ms(cpu), working_ms(gpu)));
        json_add_integer(json, "largest_difference", (uint64_t)job->largest_difference);
    } else {
        cJSON_AddNullToObject(json, "gpu");
        cJSON_AddNullToObject(json, "speedup");
        cJSON_AddNullToObject(json, "largest_difference");
    }
    add_warnings(json, &job->warnings);
    return json;
}
