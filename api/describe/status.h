/* Says how the daemon is doing. */
#pragma once

#include "api/service.h"

bool status_check_health(const struct service *service, struct error *error);
bool status_check_readiness(const struct service *service, struct error *error);
GString *status_print_stats(const struct service *service);
GString *status_print_metrics(const struct service *service);
