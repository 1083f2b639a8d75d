#include "engine/job.h"

#include "engine/batch.h"
#include "engine/worker.h"
#include "image/clock.h"

bool job_has_client(const struct job *job, struct error *error)
{
    return !atomic_load(&(job->whole ? job->whole : job)->abandoned) ||
           error_set(error, ERROR_TIMEOUT, "the client left");
}

bool job_still_wanted(const struct deadline *deadline, struct error *error)
{
    struct job *job = (struct job *)((char *)deadline - offsetof(struct job, deadline));
    if (!job_has_client(job, error))
        return false;
    if (job->turn.heavy || clock_ms() < job->overruns_at ||
        queue_allows_overrun(&job->engine->queue, job))
        return true;
    return error_set(error, ERROR_OVERLOADED, "the request made way for smaller ones");
}

size_t result_file_bytes(const struct result *result)
{
    size_t size = 0;
    for (int i = 0; i < MAX_OUTPUTS; i++)
        size += result->outputs[i].file.size;
    return size;
}

void result_free_files(struct result *result)
{
    for (int i = 0; i < MAX_OUTPUTS; i++)
        buffer_free(&result->outputs[i].file);
}

void result_clear(struct result *result)
{
    result_free_files(result);
    *result = (struct result){0};
}

void job_clear(struct job *job)
{
    result_clear(&job->result);
    result_clear(&job->gpu_result);
    if (job->batch && job->engine)
        batch_keep_only(job->batch, 0);
    pool_free(&job->pool);
    if (job->engine)
        memory_keep_only(&job->engine->memory, &job->reservation, 0);
}
