/* The OpenAPI description: a fixed outline, filled in from the tables that the parser reads. */
#pragma once

#include "api/service.h"

GString *openapi_print(const struct service *service);
