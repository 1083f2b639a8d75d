/* The files of api/assets/, which the build turns into strings. */
#pragma once

extern const char page_html[];
extern const char page_css[];
extern const char page_js[];
extern const char openapi_json[]; /* The parts of the description that no table declares. */
