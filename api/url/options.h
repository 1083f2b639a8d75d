/* The options of an image URL, such as rs:fill:300:200, read as imgproxy defines them. */
#pragma once

#include <glib.h>

#include "codec/choice.h"
#include "ops/param.h"

/* Each argument that some option can set. A gravity is followed by its two offsets. */
enum url_argument {
    URL_NO_ARGUMENT,
    URL_TYPE,
    URL_WIDTH,
    URL_HEIGHT,
    URL_MIN_WIDTH,
    URL_MIN_HEIGHT,
    URL_ZOOM_X,
    URL_ZOOM_Y,
    URL_DPR,
    URL_ENLARGE,
    URL_EXTEND,
    URL_EXTEND_GRAVITY,
    URL_EXTEND_ASPECT = URL_EXTEND_GRAVITY + 3,
    URL_ASPECT_GRAVITY,
    URL_GRAVITY = URL_ASPECT_GRAVITY + 3,
    URL_CROP_WIDTH = URL_GRAVITY + 3,
    URL_CROP_HEIGHT,
    URL_CROP_GRAVITY,
    URL_TRIM = URL_CROP_GRAVITY + 3,
    URL_TRIM_COLOR,
    URL_TRIM_EQUAL_ACROSS,
    URL_TRIM_EQUAL_DOWN,
    URL_PAD_TOP,
    URL_PAD_RIGHT,
    URL_PAD_BOTTOM,
    URL_PAD_LEFT,
    URL_AUTO_ROTATE,
    URL_ROTATE,
    URL_FLIP_X,
    URL_FLIP_Y,
    URL_BACKGROUND,
    URL_BLUR,
    URL_SHARPEN,
    URL_PIXELATE,
    URL_WATERMARK,
    URL_WATERMARK_GRAVITY,
    URL_WATERMARK_SCALE = URL_WATERMARK_GRAVITY + 3,
    URL_STRIP_METADATA,
    URL_KEEP_COPYRIGHT,
    URL_STRIP_PROFILE,
    URL_PRESERVE_HDR,
    URL_ENFORCE_THUMBNAIL,
    URL_DISABLE_ANIMATION,
    URL_PAGE,
    URL_RAW,
    URL_QUALITY,
    URL_MAX_BYTES,
    URL_FORMAT,
    URL_EXPIRES,
    URL_FILENAME,
    URL_FILENAME_ENCODED,
    URL_ATTACHMENT,
    URL_MAX_MEGAPIXELS,
    URL_MAX_FILE_SIZE,
    URL_MAX_FRAMES,
    URL_MAX_FRAME_MEGAPIXELS,
    URL_MAX_SIDE,
    URL_OPS,
    URL_ARGUMENT_COUNT
};

enum {
    URL_GRAVITY_REPEAT = 9 /* A watermark's word after the nine compass points. */
};

/* Set `pool` and `presets`, and leave the rest zero. An argument that is not given stays zero. */
struct url_options {
    struct pool *pool;
    GHashTable *presets; /* From a name to its options, with slashes between. May be NULL. */
    int preset_depth;

    struct value values[URL_ARGUMENT_COUNT];
    uint8_t qualities[MAX_FORMATS]; /* By format_index(). */
};

/* Applies one option, such as "rs:fill:300:200", over the earlier ones. It cuts `text` up. */
bool url_options_read(struct url_options *options, char *text, struct error *error);
bool url_options_apply_preset(struct url_options *options, const char *name, struct error *error);
