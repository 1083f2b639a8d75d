/* Says how the daemon is doing. */
#pragma once

#include "api/service.h"

GString *status_print_stats(const struct service *service);
GString *status_print_metrics(const struct service *service);
