/* What an image URL's reply tells caches and browsers. The source's version must be known. */
#pragma once

#include "api/reply/reply.h"
#include "api/url/request.h"

/* Whether the request's conditions show that the client has the image as it would be made now. */
bool url_client_is_current(const struct url_request *request);

/* A reply that needed a bearer token is not `shared`, or a CDN would give it to anyone. */
void url_add_headers(const struct url_request *request, bool shared, struct reply *reply);
