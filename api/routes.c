#include "api/routes.h"

#include <string.h>

#include "api/assets.h"
#include "api/describe/catalog.h"
#include "api/describe/openapi.h"
#include "api/describe/status.h"
#include "api/names.h"
#include "api/request/chain.h"
#include "api/request/imaginary.h"

static const char JSON[] = "application/json";
static const char HEALTHY[] = "{\"status\":\"ok\"}\n";

static const struct route operation_route = {.read = request_read_operation};
const struct route url_route = {"/image", .by_url = true};

const struct route routes[] = {
    {"/v1/pipeline", "Runs a chain of operations, or makes several outputs from one upload.",
     .read = request_read_pipeline, .own_fields = {"ops", "spec"}},
    {"/v1/batch", "Runs a pipeline on each file of a tar or a form, up to 1,024 of them.",
     .read = request_read_pipeline, .own_fields = {"ops", "spec", "stack"}, .batch = true},
    {"/v1/info", "Describes an image without decoding its pixels.", JSON, "Info",
     .read = request_read_operation, .kind = JOB_INFO},
    {"/v1/benchmark", "Runs a pipeline on the CPU and on the GPU, and compares the two.", JSON,
     "Benchmark", .read = request_read_pipeline, .own_fields = {"ops", "spec"},
     .kind = JOB_BENCHMARK},
    {"/pipeline", "Makes Nextcloud's previews, as imaginary does.", .read = imaginary_read,
     .own_fields = {"operations", "key"}, .imaginary = true},
    {"/v1/operations", "Lists the operations and their parameters.", JSON, "Catalog",
     .print = catalog_print},
    {"/v1/stats", "Reports the device, the workers, the queue, memory and the image rate.", JSON,
     "Stats", .print = status_print_stats},
    {"/healthz", "Says that the daemon is alive.", JSON, .file = HEALTHY, .open = true,
     .routine = true, .check = status_check_health},
    {"/readyz", "Says that the daemon is ready for work.", JSON, .file = HEALTHY, .open = true,
     .routine = true, .check = status_check_readiness},
    {"/metrics", "Reports metrics for Prometheus.", "text/plain; version=0.0.4; charset=utf-8",
     .print = status_print_metrics, .routine = true},
    {"/openapi.json", "Describes this interface.", JSON, .print = openapi_print},
    {"/", .media_type = "text/html; charset=utf-8", .file = page_html, .open = true},
    {"/page.css", .media_type = "text/css; charset=utf-8", .file = page_css, .open = true},
    {"/page.js", .media_type = "text/javascript; charset=utf-8", .file = page_js, .open = true},
    {0},
};

/* Compares only the paths' last segments, so that /resize finds /v1/resize. */
static bool refuse_path(const char *path, struct error *error)
{
    g_autofree char *last_word = g_path_get_basename(path);
    struct suggestion suggestion = {.typed = last_word};
    for (const struct operation *const *each = operations; *each; each++)
        suggestion_offer(&suggestion, (*each)->name);

    const char *nearest_path = NULL;
    for (const struct route *route = routes; route->path && route->summary; route++)
        if (suggestion_offer(&suggestion, strrchr(route->path, '/') + 1))
            nearest_path = route->path;
    if (!suggestion.nearest)
        return error_set(error, ERROR_NOT_FOUND,
                         "there is nothing at '%.60s'; GET /openapi.json lists the routes", path);
    return error_set(error, ERROR_NOT_FOUND, "there is nothing at '%.60s'; did you mean '%s%s'?",
                     path, nearest_path ? "" : OPERATION_PREFIX,
                     nearest_path ? nearest_path : suggestion.nearest);
}

const struct route *route_find(const char *path, const struct operation **operation,
                               struct error *error)
{
    for (const struct route *route = routes; route->path; route++)
        if (names_equal(route->path, path))
            return route;

    const size_t prefix = strlen(OPERATION_PREFIX);
    if (g_ascii_strncasecmp(path, OPERATION_PREFIX, prefix) == 0)
        *operation = operation_named(path + prefix, error);
    if (*operation)
        return &operation_route;
    refuse_path(path, error);
    return NULL;
}
