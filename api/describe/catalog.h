/* Lists the operations and their parameters, as they are declared. */
#pragma once

#include <cJSON.h>

#include "api/service.h"

/* A parameter's default as a JSON value, or NULL if it has none. */
cJSON *catalog_default(const struct param *param);

GString *catalog_print(const struct service *service);
