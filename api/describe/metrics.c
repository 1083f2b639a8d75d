#include "api/describe/metrics.h"

#include <math.h>

#include "api/reply/reply.h"
#include "api/reply/report.h"
#include "config.h"

static const double BOUNDS_MS[HISTOGRAM_BOUNDS] = {
    0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000, 30000, 60000};

void metrics_count_stages(struct metrics *metrics, const double ms[STAGE_COUNT])
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        int bucket = 0;
        while (bucket < HISTOGRAM_BOUNDS && ms[stage] > BOUNDS_MS[bucket])
            bucket++;
        metrics->stages[stage].buckets[bucket]++;
        metrics->stages[stage].sum_ns += (uint64_t)(fmax(ms[stage], 0) * 1e6);
    }
}

static void print_head(GString *out, const char *name, const char *help)
{
    const char *type = g_str_has_suffix(name, "_total")     ? "counter"
                       : g_str_has_suffix(name, "_seconds") ? "histogram"
                                                            : "gauge";
    g_string_append_printf(out, "# HELP rasterd_%s %s\n# TYPE rasterd_%s %s\n", name, help, name,
                           type);
}

static void print_value(GString *out, const char *name, unsigned long long value, const char *help)
{
    print_head(out, name, help);
    g_string_append_printf(out, "rasterd_%s %llu\n", name, value);
}

static void print_memory(GString *out, const char *name, unsigned long long host,
                         unsigned long long gpu, const char *help)
{
    print_head(out, name, help);
    g_string_append_printf(out,
                           "rasterd_%s{memory=\"host\"} %llu\nrasterd_%s{memory=\"gpu\"} %llu\n",
                           name, host, name, gpu);
}

static void print_stage(GString *out, const char *stage, const struct histogram *histogram)
{
    unsigned long long count = 0;
    for (int i = 0; i <= HISTOGRAM_BOUNDS; i++) {
        char bound[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";
        if (i < HISTOGRAM_BOUNDS)
            g_ascii_formatd(bound, sizeof bound, "%g", BOUNDS_MS[i] / 1e3);
        count += histogram->buckets[i];
        g_string_append_printf(out, "rasterd_stage_seconds_bucket{stage=\"%s\",le=\"%s\"} %llu\n",
                               stage, bound, count);
    }
    g_string_append_printf(out, "rasterd_stage_seconds_sum{stage=\"%s\"} %.6f\n", stage,
                           (double)histogram->sum_ns / 1e9);
    g_string_append_printf(out, "rasterd_stage_seconds_count{stage=\"%s\"} %llu\n", stage, count);
}

static void print_source_failures(GString *out, const struct metrics *metrics)
{
    static const enum error_code codes[] = {ERROR_FORBIDDEN, ERROR_NOT_FOUND, ERROR_TOO_LARGE,
                                            ERROR_SOURCE_FAILED, ERROR_TIMEOUT};
    print_head(out, "source_failures_total",
               "Sources of URLs that were refused or could not be read, by code.");
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        g_string_append_printf(out, "rasterd_source_failures_total{code=\"%s\"} %llu\n",
                               problems[codes[i]].code, metrics->source_failures[codes[i]]);
}

static void print_requests(GString *out, const struct metrics *metrics)
{
    print_head(out, "requests_total",
               "Replies, by status and code. Probes and scrapes are left out.");
    for (enum error_code code = 0; code < ERROR_CODE_COUNT; code++)
        g_string_append_printf(out, "rasterd_requests_total{status=\"%u\",code=\"%s\"} %llu\n",
                               problems[code].status, problems[code].code, metrics->requests[code]);
    print_value(out, "abandoned_requests_total", metrics->abandoned,
                "Requests whose client left before it had the whole reply.");
    print_value(out, "received_bytes_total", metrics->bytes_in, "Bytes of request bodies.");
    print_value(out, "sent_bytes_total", metrics->bytes_out, "Bytes of reply bodies.");

    print_head(out, "stage_seconds", "The time of each stage of a successful image request.");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        print_stage(out, stage_names[stage], &metrics->stages[stage]);
}

GString *metrics_print(const struct metrics *metrics, const struct engine_stats *stats,
                       int connections)
{
    const struct memory_use *host = &stats->host_memory, *gpu = &stats->gpu_memory;
    GString *out = g_string_new(NULL);
    print_head(out, "info", "The version, and the device in use.");
    g_string_append_printf(out, "rasterd_info{version=\"%s\",device=\"%s\"} 1\n", PACKAGE_VERSION,
                           stats->device);
    print_requests(out, metrics);
    print_source_failures(out, metrics);
    print_value(out, "images_total", stats->images, "Images processed.");
    print_value(out, "cpu_fallbacks_total", stats->cpu_fallbacks,
                "Jobs meant for the GPU that ran on the CPU.");
    print_value(out, "connections", connections, "Open connections.");
    print_value(out, "queue_length", stats->queued, "Jobs that wait for a worker.");
    print_value(out, "queue_size", stats->queue_size, "The most jobs that may wait.");
    print_value(out, "workers", stats->workers, "Worker threads.");
    print_value(out, "busy_workers", stats->busy_workers, "Workers that hold a job.");
    print_memory(out, "memory_used_bytes", host->used, gpu->used, "Memory that requests hold.");
    print_memory(out, "memory_peak_bytes", host->peak, gpu->peak, "The most that they have held.");
    print_memory(out, "memory_budget_bytes", host->budget, gpu->budget,
                 "The most that they may hold.");
    return out;
}
