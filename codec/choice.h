/* Chooses an output's format where the request leaves it open. */
#pragma once

#include "codec/codec.h"

enum format_choice {
    CHOOSE_LIKE_INPUT, /* The input's, unless that would lose frames or alpha, or blur lines. */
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

/* The options that a request can give or leave out. A set of these is an unsigned. */
enum wish_option {
    WISH_QUALITY = 1 << 0,
    WISH_LOSSLESS = 1 << 1, /* Without it, a lossless input stays so under CHOOSE_LIKE_INPUT. */
    WISH_PROGRESSIVE = 1 << 2,
    WISH_SUBSAMPLING = 1 << 3, /* Without it, the quality decides. */
    WISH_DEPTH = 1 << 4,       /* Without it, the input's is kept where the format holds it. */
    WISH_TENSOR = 1 << 5,      /* Any of the options for npy. */
    WISH_COLORS = 1 << 6,
    WISH_EFFORT = 1 << 7
};

/* How a request wants one output to be encoded. */
struct encode_wish {
    enum format_choice choice;
    struct encode_options options;
    enum sample_type depth;
    unsigned given;
    struct format_list candidates; /* For CHOOSE_FOR_WEB. */
    /* By format_index(). Each overrides `options`, unless it is 0. */
    uint8_t qualities[MAX_FORMATS];
};

/* What can be told before the image is known. */
bool wish_may_hold_frames(const struct encode_wish *wish);
bool wish_is_opaque(const struct encode_wish *wish);
bool wish_is_gray(const struct encode_wish *wish);
bool wish_is_tensor(const struct encode_wish *wish);

/* `line_work` is a result, such as an edge map, that lossy coding would spoil. */
enum sample_type wish_deepest(const struct encode_wish *wish, const struct format *input,
                              bool animated, bool line_work);
struct encode_options wish_grant(const struct encode_wish *wish, const struct picture *input,
                                 struct shape result, bool line_work);
/* Gives granted options that quality, and the subsampling that goes with it. */
void wish_set_quality(const struct encode_wish *wish, struct encode_options *granted, int quality);
/* Whether the quality has a bearing on the file. */
bool options_are_lossy(const struct encode_options *options);

/* The given options that have no effect on what was granted. */
unsigned wish_unmet(const struct encode_wish *wish, const struct encode_options *granted);
void warn_of_unmet_wishes(unsigned unmet, const struct encode_options *granted,
                          struct warnings *warnings);
