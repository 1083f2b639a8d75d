#include "engine/machine.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "engine/engine.h"

/* Reads "AMOUNT" or "AMOUNT PERIOD". A missing file, "max" and -1 are no limit. */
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

static void tighten(struct cgroup_limits *limits, const char *folder)
{
    /* Version 1 has other names than version 2, and keeps the period in a file of its own. */
    const double quota =
        read_limit(folder, "cpu.cfs_quota_us") / read_limit(folder, "cpu.cfs_period_us");
    /* Without those files that is not a number, which fmin() passes over. */
    limits->cores = fmin(limits->cores, fmin(read_limit(folder, "cpu.max"), quota));
    limits->memory = fmin(limits->memory, fmin(read_limit(folder, "memory.max"),
                                               read_limit(folder, "memory.limit_in_bytes")));
}

/* A container may see its own group as the hierarchy's root, so folders may be missing. */
static void tighten_along(struct cgroup_limits *limits, const char *hierarchy, const char *group)
{
    g_autofree char *folder = g_strconcat(hierarchy, group, NULL);
    while (g_str_has_prefix(folder, hierarchy)) {
        tighten(limits, folder);
        *strrchr(folder, '/') = '\0';
    }
}

struct cgroup_limits cgroup_limits(const char *membership_file, const char *mount_point)
{
    struct cgroup_limits limits = {INFINITY, INFINITY};
    g_autofree char *membership = NULL;
    if (!g_file_get_contents(membership_file, &membership, NULL, NULL))
        return limits;
    g_auto(GStrv) lines = g_strsplit(membership, "\n", 0);
    for (char **line = lines; *line; line++) {
        /* "ID:CONTROLLERS:GROUP". The controllers name a folder, and version 2 has none. */
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3)
            continue;
        g_autofree char *hierarchy = g_build_filename(mount_point, fields[1], NULL);
        tighten_along(&limits, hierarchy, fields[2]);
    }
    return limits;
}

static struct cgroup_limits own_limits(void)
{
    return cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
}

int engine_cores(void)
{
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmin(cores, ceil(own_limits().cores));
}

uint64_t machine_memory(void)
{
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (uint64_t)fmin(installed, own_limits().memory);
}

bool machine_has_nvidia_card(void)
{
    return access("/dev/nvidiactl", F_OK) == 0;
}
