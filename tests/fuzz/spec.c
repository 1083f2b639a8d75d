/* A JSON spec, and the error reply that quotes it. */
#include "api/reply/reply.h"
#include "api/request/request.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    struct pool pool = {0};
    struct fields fields = {1, {{"spec", text}}};
    struct request request = {0};
    struct request_reader reader = {.fields = &fields, .pool = &pool, .request = &request};
    struct error error = {0};

    const bool ok = request_read_pipeline(&reader, &error);
    fuzz_check(ok, &error);
    if (ok) {
        assert(request.output_count >= 1 && request.output_count <= MAX_OUTPUTS);
    } else {
        struct reply reply = reply_problem(&error, "id");
        cJSON *problem = cJSON_ParseWithLength((const char *)reply.body.data, reply.body.size);
        assert(problem);
        cJSON_Delete(problem);
        reply_free(&reply);
    }
    pool_free(&pool);
    return 0;
}
