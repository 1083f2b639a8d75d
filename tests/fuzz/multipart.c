/* A Content-Type, a newline, and a body. */
#include <string.h>

#include "api/request/form.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *newline = memchr(data, '\n', size);
    if (!newline)
        return 0;
    g_autofree char *content_type = fuzz_text(data, (size_t)(newline - data));
    const struct bytes body = {newline + 1, (size_t)(data + size - newline - 1)};
    struct pool pool = {0};
    struct fields fields = {0};
    struct form form;
    struct error error = {0};

    const bool ok = form_read(body, content_type, &pool, &form, &fields, &error);
    fuzz_check(ok, &error);
    assert(!ok ||
           (form.image.data >= body.data && form.image.data + form.image.size <= data + size));
    pool_free(&pool);
    return 0;
}
