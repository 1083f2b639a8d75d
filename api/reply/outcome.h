/* Builds the reply to a job that succeeded. It runs on a worker, as it may copy a lot. */
#pragma once

#include "api/reply/reply.h"
#include "api/request/options.h"

/* The reply may borrow the job's output. It frees the outputs that it has copied. */
bool outcome_reply(struct job *job, enum reply_form form, const char *id, struct reply *reply,
                   struct error *error);
