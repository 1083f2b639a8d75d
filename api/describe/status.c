#include "api/describe/status.h"

#include "api/json.h"
#include "config.h"
#include "image/clock.h"

/* Tells a supervisor that probes /healthz what the watchdog's missing pings tell systemd. */
bool status_check_health(const struct service *service, struct error *error)
{
    return !engine_stats(service->engine).worker_stuck ||
           error_set(error, ERROR_INTERNAL, "a worker is stuck; restart the daemon");
}

bool status_check_readiness(const struct service *service, struct error *error)
{
    if (service->phase != PHASE_SERVING)
        return error_set(error, ERROR_DRAINING, "the server is stopping; send new work elsewhere");
    return engine_check_ready(service->engine, error);
}

static void add_memory(cJSON *json, const char *key, struct memory_use use)
{
    cJSON *memory = cJSON_AddObjectToObject(json, key);
    json_add_integer(memory, "used", use.used);
    json_add_integer(memory, "peak", use.peak);
    json_add_integer(memory, "budget", use.budget);
}

GString *status_print_stats(const struct service *service)
{
    const struct engine_stats stats = engine_stats(service->engine);
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "version", PACKAGE_VERSION);
    json_add_decimal(json, "uptime_s", (clock_ms() - service->started_at) / 1e3);
    json_add_text(json, "device", stats.device);
    json_add_text(json, "device_note", stats.device_note);
    json_add_integer(json, "connections", (uint64_t)service->connections);
    json_add_integer(json, "workers", (uint64_t)stats.workers);
    json_add_integer(json, "busy_workers", (uint64_t)stats.busy_workers);

    cJSON *queue = cJSON_AddObjectToObject(json, "queue");
    json_add_integer(queue, "length", (uint64_t)stats.queued);
    json_add_integer(queue, "size", (uint64_t)stats.queue_size);

    cJSON *memory = cJSON_AddObjectToObject(json, "memory");
    add_memory(memory, "host", stats.host_memory);
    add_memory(memory, "gpu", stats.gpu_memory);

    json_add_integer(json, "images", stats.images);
    json_add_decimal(json, "images_per_second", stats.images_per_second);
    json_add_integer(json, "cpu_fallbacks", stats.cpu_fallbacks);
    return json_finish(json);
}

GString *status_print_metrics(const struct service *service)
{
    const struct engine_stats stats = engine_stats(service->engine);
    return metrics_print(&service->metrics, &stats, service->connections);
}
