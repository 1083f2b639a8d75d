/* Tells a file's format from its first bytes, without parsing it. */
#pragma once

#include "codec/format.h"

/* The error names the format where it is known. */
bool sniff_format(struct bytes file, const struct format **format, struct error *error);

/* The same for a request's file, with sniff_curl_mistake()'s advice. NULL on failure. */
const struct format *sniff_upload(struct bytes file, struct error *error);

/* Adds advice to a refusal if `curl -d`, or a missing `@`, would explain the body. */
void sniff_curl_mistake(struct bytes file, struct error *error);
