/* A request's path and query, with all that its route reads from them. */
#include <string.h>

#include "api/routes.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *target = fuzz_text(data, size);
    struct pool pool = {0};
    struct fields fields = {0};
    struct request request = {0};
    struct request_reader reader = {.fields = &fields, .pool = &pool, .request = &request};
    struct error error = {0};

    char *query = target;
    const struct route *route = route_find(strsep(&query, "?"), &reader.operation, &error);
    if (route && route->read && query)
        fuzz_check(fields_add_query(&fields, query, &error) && route->read(&reader, &error),
                   &error);
    pool_free(&pool);
    return 0;
}
