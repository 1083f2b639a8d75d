/* Reads the Accept header. */
#pragma once

#include "codec/choice.h"

/*
 * Those of the offered formats that the header names, in the order of the offer. A wildcard names
 * none, because clients send one whatever they can show. `header` may be NULL.
 */
struct format_list accept_filter(const char *header, const struct format_list *offered);
