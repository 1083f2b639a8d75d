/* The text of `ops`. */
#include "api/request/chain.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    struct pool pool = {0};
    struct chain chain = {0};
    struct error error = {0};
    fuzz_check(chain_from_text(text, &pool, &chain, &error), &error);
    assert(chain.count <= MAX_CALLS);
    pool_free(&pool);
    return 0;
}
