/* The part of imaginary's interface that Nextcloud uses for its previews. */
#pragma once

#include "api/reply/reply.h"
#include "api/request/request.h"

/* Translates the field `operations` into a pipeline, and reads that. */
bool imaginary_read(struct request_reader *reader, struct error *error);

void imaginary_add_size(struct reply *reply, struct shape shape);
struct reply imaginary_refusal(const struct error *error);
