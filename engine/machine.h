/* What the machine and this process's cgroup allow. */
#pragma once

#include <stdint.h>

uint64_t machine_memory(void);
