/* Chooses an output's format where the request leaves it open. */
#pragma once

#include "codec/codec.h"

enum format_choice {
    CHOOSE_LIKE_INPUT, /* The input's format, unless it would lose frames or alpha, or blur lines.
                        */
    CHOOSE_STATED,     /* `options.format`. */
    CHOOSE_FOR_WEB,    /* `options.format` if the image fits it; else JPEG, or PNG with alpha. */
};

/* How a request wants one output to be encoded. */
struct encode_wish {
    enum format_choice choice;
    struct encode_options options;
    bool lossless_given; /* If not, a lossless input stays lossless under CHOOSE_LIKE_INPUT. */
};

/* What can be told before the image is known. */
bool wish_may_hold_frames(const struct encode_wish *wish);
bool wish_is_opaque(const struct encode_wish *wish);

/* `line_work` is a result, such as an edge map, that lossy coding would spoil. */
struct encode_options wish_grant(const struct encode_wish *wish, const struct picture *input,
                                 struct shape result, bool line_work);

/* Warns of each kind of metadata that the format cannot hold. */
void warn_of_lost_metadata(const struct format *format, const struct metadata *metadata,
                           struct warnings *warnings);
