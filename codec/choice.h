/* Chooses an output's format where the request leaves it open. */
#pragma once

#include "codec/codec.h"

enum format_choice {
    CHOOSE_LIKE_INPUT, /* The input's format, unless it would lose frames or alpha, or blur lines.
                        */
    CHOOSE_STATED,     /* `options.format`. */
    CHOOSE_FOR_WEB,    /* The first candidate that holds the image; else JPEG, or PNG with alpha. */
};

/* Formats in order of preference. All zero is an empty list. */
struct format_list {
    int count;
    const struct format *items[MAX_FORMATS];
};

/* Appends the format, unless the list has it. */
void format_list_add(struct format_list *list, const struct format *format);

/* How a request wants one output to be encoded. */
struct encode_wish {
    enum format_choice choice;
    struct encode_options options;
    bool lossless_given; /* If not, a lossless input stays lossless under CHOOSE_LIKE_INPUT. */
    struct format_list candidates; /* For CHOOSE_FOR_WEB. */
    uint8_t
        qualities[MAX_FORMATS]; /* By format_index(). Each overrides `options`, unless it is 0. */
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
