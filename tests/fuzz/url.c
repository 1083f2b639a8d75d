/* An image URL's path: its options, the plan that they give, and its source. Nothing is fetched. */
#include <string.h>

#include "api/fetch/sources.h"
#include "api/url/path.h"
#include "api/url/translate.h"
#include "ops/font.h"
#include "tests/fuzz/fuzz.h"

static void check_source(const char *source, struct pool *pool)
{
    static struct sources sources;
    const struct source_settings settings = {.root = "/usr",
                                             .prefixes = "http://a.test/p/, s3://b/p/",
                                             .base_url = "http://a.test/p/",
                                             .s3.region = "r"};
    struct error error;
    struct location location;
    if (!sources.prefixes)
        assert(sources_open(&settings, &sources, &error));
    if (!sources_locate(&sources, source, pool, &location, &error))
        return;

    /* These end a URL's path, but are ordinary characters in a file's name. */
    const char *path_ends = location.kind == LOCATION_FILE ? "" : "?#";
    g_autofree char *path = g_strndup(location.target, strcspn(location.target, path_ends));
    assert(!strstr(path, "/../") && !g_str_has_suffix(path, "/.."));
    if (location.kind == LOCATION_FILE) {
        assert(*path != '/' && !g_str_has_prefix(path, "../") && strcmp(path, "..") != 0);
    } else if (location.kind == LOCATION_S3) {
        assert(g_str_has_prefix(path, "https://b.s3.r.amazonaws.com/p/"));
    } else {
        /* A second parser must see the same host. */
        g_autoptr(GUri) uri = g_uri_parse(path, G_URI_FLAGS_ENCODED, NULL);
        assert(uri && g_ascii_strcasecmp(g_uri_get_host(uri), "a.test") == 0);
    }
}

static void check_plan(const struct request *request, struct pool *pool)
{
    static struct font *font;
    struct error error;
    if (!font)
        font = font_open(DEFAULT_FONT, &error);
    const struct output_request *output = &request->outputs[0];
    const struct plan_input input = {
        .image = {.shape = {203, 101, 3}, .orientation = 6, .most.shrink = 8},
        .overlay = &(struct source){.shape = {20, 10, 4}, .orientation = 1},
        .branches = &(struct branch){.chain = output->chain, .background = output->background},
        .branch_count = 1,
        .max_pixels = 100000,
        .font = font,
    };
    assert(plan_make(&input, pool, &(struct warnings){0}, &error) || error.code != ERROR_INTERNAL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = fuzz_text(data, size);
    struct pool pool = {0};
    struct request request = {0};
    struct request_reader reader = {
        .fields = &(struct fields){0}, .pool = &pool, .request = &request};
    struct url_options options = {.pool = &pool};
    struct error error = {0};

    const char *source = url_path_read(path, &options, &error);
    const bool ok = source && url_translate(&options, &reader, &error);
    fuzz_check(ok, &error);
    if (ok) {
        check_source(source, &pool);
        check_plan(&request, &pool);
    }
    pool_free(&pool);
    return 0;
}
