/* The parameters of every image request, whatever its operations. */
#pragma once

#include "engine/job.h"

/* These may differ from one output to the next. */
enum output_option {
    OPTION_FORMAT,
    OPTION_QUALITY,
    OPTION_MAX_BYTES,
    OPTION_EFFORT,
    OPTION_LOSSLESS,
    OPTION_PROGRESSIVE,
    OPTION_SUBSAMPLING,
    OPTION_DEPTH,
    OPTION_COLORS,
    OPTION_BACKGROUND,
    OPTION_DTYPE,
    OPTION_LAYOUT,
    OPTION_CHANNELS,
    OPTION_MEAN,
    OPTION_STD,
    OUTPUT_OPTION_COUNT
};

/* These hold for the whole request. */
enum request_option {
    OPTION_METADATA,
    OPTION_AUTOROTATE,
    OPTION_PROFILE,
    OPTION_FRAMES,
    OPTION_PAGE,
    OPTION_DPI,
    OPTION_PARTIAL,
    OPTION_DEVICE,
    OPTION_REPLY,
    REQUEST_OPTION_COUNT
};

enum reply_form {
    REPLY_IMAGE,
    REPLY_JSON,
    REPLY_MULTIPART,
    REPLY_TAR
};

extern const struct param output_options[OUTPUT_OPTION_COUNT + 1];
extern const struct param request_options[REQUEST_OPTION_COUNT + 1];
/* In the order of `enum device`. */
extern const char *const device_words[];

/* Finds a format by its name or its alias. NULL if there is none. */
const struct format *format_from_word(const char *word);

void options_apply_to_request(const struct value *values, struct request *request);
/* Returns whether the format depends on those that are `accepted`. */
bool options_apply_to_output(const struct value *values, const struct format_list *accepted,
                             struct output_request *output);
