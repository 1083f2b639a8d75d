/* A configuration file. */
#include "api/http/cors.h"
#include "daemon/configuration.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    struct settings settings = {0};
    struct error error = {0};
    /* text_file_read() lets only UTF-8 through. */
    if (g_utf8_validate(text, -1, NULL))
        fuzz_check(configuration_read_text(text, &settings, &(struct warnings){0}, &error) &&
                       cors_check(settings.server.cors_origins, &error),
                   &error);
    settings_free(&settings);
    return 0;
}
