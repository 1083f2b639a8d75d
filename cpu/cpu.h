/* The CPU back end. Its lane memory is host memory. */
#pragma once

#include "ops/lane.h"

struct lane *cpu_lane_open(struct error *error);
void cpu_lane_close(struct lane *lane);
