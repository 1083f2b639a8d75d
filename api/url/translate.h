/* Translates an image URL's options into a request for the usual pipeline. */
#pragma once

#include "api/request/request.h"
#include "api/url/options.h"

/* Fills in the reader's request, but for its images. The reader's fields must be empty. */
bool url_translate(const struct url_options *options, struct request_reader *reader,
                   struct error *error);

/* Makes the choices that depend on the source's format. */
void url_adapt_to_source(const struct format *source, struct request *request);

/* Holds the source to the limits that the options set. */
bool url_check_limits(const struct url_options *options, const struct picture *source,
                      struct error *error);
