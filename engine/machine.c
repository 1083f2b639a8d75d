#include "engine/machine.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "engine/engine.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* Reads "AMOUNT" or "AMOUNT PERIOD". A missing file or the word "max" is no limit. */
static double read_limit(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return INFINITY;

    char *rest;
    const double amount = g_ascii_strtod(text, &rest);
    const double period = g_ascii_strtod(rest, NULL);
    if (amount <= 0)
        return INFINITY;
    return period > 0 ? amount / period : amount;
}

/* The tightest limit on the way from this process's cgroup to the root. */
static double cgroup_limit(const char *name)
{
    g_autofree char *groups = NULL;
    const char *unified = NULL;
    if (g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL))
        unified = strstr(groups, "0::/");
    if (!unified)
        return INFINITY;

    const char *group = unified + strlen("0::");
    g_autofree char *folder = g_strdup_printf(CGROUP_ROOT "%.*s", (int)strcspn(group, "\n"), group);
    double limit = INFINITY;
    while (g_str_has_prefix(folder, CGROUP_ROOT)) {
        limit = fmin(limit, read_limit(folder, name));
        *strrchr(folder, '/') = '\0';
    }
    return limit;
}

int engine_cores(void)
{
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmin(cores, ceil(cgroup_limit("cpu.max")));
}

uint64_t machine_memory(void)
{
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (uint64_t)fmin(installed, cgroup_limit("memory.max"));
}
