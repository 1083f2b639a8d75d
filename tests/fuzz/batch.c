/* A batch's body: a tar, or a form with the boundary "b". */
#include "api/batch/files.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *content_type =
        size > 0 && data[0] == '-' ? "multipart/form-data; boundary=b" : NULL;
    struct pool pool = {0};
    struct fields fields = {0};
    struct batch_files files;
    struct error error = {0};

    const bool ok =
        batch_files_read((struct bytes){data, size}, content_type, &pool, &files, &fields, &error);
    fuzz_check(ok, &error);
    for (int i = 0; ok && i < files.count; i++) {
        const struct bytes file = files.items[i].content;
        assert(file.size == 0 || (file.data >= data && file.data + file.size <= data + size));
    }
    if (ok) {
        batch_files_check_names(&files);
        batch_files_check_repeats(&files);
    }
    pool_free(&pool);
    return 0;
}
