#include <glib.h>
#include <limits.h>

#include "codec/reader.h"

extern const struct reader pnm_reader IN_HELPER;
extern const struct encoder pnm_encoder;

static bool recognizes(struct bytes file)
{
    return file.size >= 3 && file.data[0] == 'P' && file.data[1] >= '1' && file.data[1] <= '7' &&
           (g_ascii_isspace(file.data[2]) || file.data[2] == '#');
}

const struct format pnm_format = {
    .name = "pnm",
    .extension = "pnm",
    .media_type = "image/x-portable-anymap",
    .recognizes = recognizes,
    .readable = true,
    .reader = &pnm_reader,
    .reader_ms = 1,
    .encoders = {&pnm_encoder},
    .max_side = INT_MAX,
    .deepest = SAMPLE_16,
};
