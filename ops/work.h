/* What steps cost, so that work that cannot end in time is refused before it begins. */
#pragma once

#include "ops/step.h"

/* Roughly, the milliseconds that one CPU core needs. */
double step_work(const struct step *step);
