#include "engine/job.h"

#include "engine/worker.h"
#include "image/clock.h"

bool job_still_wanted(struct job *job)
{
    if (atomic_load(&job->abandoned))
        return error_set(&job->error, ERROR_TIMEOUT, "the client left");
    if (clock_ms() > job->deadline)
        return error_set(&job->error, ERROR_TIMEOUT,
                         "the request was not done within request_timeout");
    return true;
}

void result_clear(struct result *result)
{
    for (int i = 0; i < MAX_OUTPUTS; i++)
        buffer_free(&result->outputs[i].file);
    *result = (struct result){0};
}

void job_charge_reply(struct job *job, size_t size)
{
    if (job->charged_bytes > 0)
        memory_refund(&job->engine->memory, job->charged_bytes);
    memory_charge_reply(&job->engine->memory, size);
    job->charged_bytes = size;
}

void job_clear(struct job *job)
{
    result_clear(&job->result);
    result_clear(&job->gpu_result);
    pool_free(&job->pool);
    if (job->charged_bytes > 0)
        memory_refund(&job->engine->memory, job->charged_bytes);
    job->charged_bytes = 0;
}
