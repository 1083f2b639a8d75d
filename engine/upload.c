#include "engine/upload.h"

#include "engine/worker.h"
#include "image/pages.h"

struct upload upload_begin(struct engine *engine, size_t expected)
{
    return (struct upload){.engine = engine, .expected = expected};
}

static bool append_pageable(struct upload *upload, const void *data, size_t size,
                            struct error *error)
{
    struct memory *memory = &upload->engine->memory;
    struct buffer *body = &upload->body;
    if (body->size + size > memory->uploads_budget)
        return error_set(error, ERROR_TOO_LARGE,
                         "the body is over the %zu bytes that host_memory leaves for uploads",
                         memory->uploads_budget);
    if (!memory_charge_upload(memory, size, error))
        return false;
    if (!buffer_append(body, data, size, error)) {
        memory_refund_upload(memory, size);
        return false;
    }
    /* Huge pages start only now, or a stalled upload would hold far more than it is charged for. */
    if (body->size >= HUGE_PAGE && body->size - size < HUGE_PAGE)
        prefer_huge_pages(body->data, body->capacity);
    return true;
}

bool upload_unpin(struct upload *upload, struct error *error)
{
    if (!upload->pinned)
        return true;
    struct upload pageable = upload_begin(upload->engine, 0);
    if (!append_pageable(&pageable, upload->body.data, upload->body.size, error))
        return false;
    upload_free(upload);
    *upload = pageable;
    return true;
}

/* Room for the declared size spares the copies of growing. Pages cost nothing until written. */
static bool make_room(struct upload *upload, struct error *error)
{
    struct memory *memory = &upload->engine->memory;
    uint8_t *pinned = memory_take_pinned(memory, upload->expected);
    if (!pinned)
        return buffer_reserve(&upload->body, min_size(upload->expected, memory->uploads_budget),
                              error);
    upload->body = (struct buffer){.data = pinned, .capacity = upload->expected};
    upload->pinned = true;
    return true;
}

bool upload_append(struct upload *upload, const void *data, size_t size, struct error *error)
{
    struct buffer *body = &upload->body;
    if (!body->data && !make_room(upload, error))
        return false;
    if (size > body->capacity - body->size && !upload_unpin(upload, error))
        return false;
    return upload->pinned ? buffer_append(body, data, size, error)
                          : append_pageable(upload, data, size, error);
}

void upload_free(struct upload *upload)
{
    if (upload->pinned) {
        memory_give_pinned(&upload->engine->memory, upload->body.data, upload->body.capacity);
    } else if (upload->body.data) {
        memory_refund_upload(&upload->engine->memory, upload->body.size);
        buffer_free(&upload->body);
    }
    *upload = (struct upload){0};
}
