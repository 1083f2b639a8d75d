#include "api/batch/request.h"

static void fill(struct batch *batch, int index, struct job *image)
{
    const struct batch_request *request = (struct batch_request *)batch;
    const struct batch_file *file = &request->files.items[index];
    image->request.image = file->content;
    image->warnings = batch->job->warnings;
    if (file->fault)
        error_set(&image->error, ERROR_BAD_REQUEST, "%s", file->fault);
    else if (file->content.size == 0)
        error_set(&image->error, ERROR_UNSUPPORTED_FORMAT, "the file is empty");
}

static bool read_pipeline(struct request_reader *reader, bool *stacks, struct error *error)
{
    static const struct param params[] = {{"stack", PARAM_BOOLEAN}, {0}};
    struct value stack = {0};
    reader->route_options = (struct binding){params, &stack};
    const bool ok = request_read_pipeline(reader, error);
    reader->route_options = (struct binding){0};
    *stacks = stack.boolean;
    return ok;
}

static bool choose_reply_form(struct batch_request *request, const struct request_reader *reader,
                              bool stacks, struct error *error)
{
    const enum reply_form like_body = request->files.from_form ? REPLY_MULTIPART : REPLY_TAR;
    const bool one_array = stacks && reader->reply_form == REPLY_IMAGE;
    request->reply_form = reader->reply_form_given || one_array ? reader->reply_form : like_body;
    if (request->reply_form == REPLY_IMAGE && !stacks)
        return error_set(error, ERROR_BAD_REQUEST,
                         "reply=image holds one file; use tar, multipart or json, or stack=true");
    if (request->reply_form == REPLY_JSON && stacks)
        return error_set(error, ERROR_BAD_REQUEST,
                         "stack=true needs the reply image, tar or multipart");
    return true;
}

static bool make_room(struct batch_request *request, struct job *job, bool stacks)
{
    const size_t images = (size_t)request->files.count;
    const size_t outputs = (size_t)job->request.output_count;
    request->entries = pool_alloc(&job->pool, images * sizeof *request->entries, &job->error);
    if (stacks)
        request->stacks = stacks_new(&job->request, request->files.count, &job->pool, &job->error);
    else
        request->results =
            pool_alloc(&job->pool, images * outputs * sizeof *request->results, &job->error);
    return request->entries && (request->stacks || request->results);
}

bool batch_request_read(struct job *job, struct request_reader *reader, struct bytes body,
                        const char *content_type, const char *id)
{
    struct error *error = &job->error;
    struct batch_request *request = pool_alloc(&job->pool, sizeof *request, error);
    bool stacks;
    if (!request ||
        !batch_files_read(body, content_type, &job->pool, &request->files, reader->fields, error) ||
        !read_pipeline(reader, &stacks, error) ||
        !choose_reply_form(request, reader, stacks, error) || !make_room(request, job, stacks))
        return false;

    batch_files_check_names(&request->files);
    if (request->reply_form == REPLY_TAR && !stacks)
        batch_files_check_repeats(&request->files);
    request_take_overlay(&job->request, request->files.overlay, &job->warnings);
    request->id = id;
    request->names_outputs = reader->names_outputs;
    request->batch = (struct batch){request->files.count, body.size, fill, batch_take_outcome};
    batch_attach(&request->batch, job);
    job->reply_copies_files = request->reply_form == REPLY_JSON;
    return true;
}
