/* What the machine and this process's cgroup allow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* INFINITY where there is none. */
struct cgroup_limits {
    double cores, memory;
};

/* The tightest on the way from a process's groups to the root, in either version of cgroups. */
struct cgroup_limits cgroup_limits(const char *membership_file, const char *mount_point);

uint64_t machine_memory(void);
bool machine_has_nvidia_card(void);
