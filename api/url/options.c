#include "api/url/options.h"

#include <string.h>

#include "api/encoding.h"
#include "api/names.h"
#include "api/request/options.h"
#include "ops/planner.h"

enum {
    MAX_ARGUMENTS = 8,
    MAX_PRESET_DEPTH = 8
};

#define COMPASS "nowe", "no", "noea", "we", "ce", "ea", "sowe", "so", "soea"

static const char *const types[] = {"fit", "fill", "fill-down", "force", "auto", NULL};
static const char *const crop_gravities[] = {COMPASS, "fp", "sm", NULL};
static const char *const extend_gravities[] = {COMPASS, "fp", NULL};
static const char *const watermark_gravities[] = {COMPASS, "re", NULL};

/* clang-format off */
#define PIXELS(name) {name, PARAM_INTEGER, 0, MAX_STATED_SIDE}
#define LENGTH(name) {name, PARAM_NUMBER, 0, MAX_STATED_SIDE}
#define FACTOR(name) {name, PARAM_NUMBER, 0.001, 100}
#define SWITCH(name) {name, PARAM_BOOLEAN}
#define GRAVITY(first, list) \
    [first] = {"gravity", PARAM_WORD, .words = (list)}, \
    [(first) + 1] = {"x", PARAM_NUMBER, -MAX_STATED_SIDE, MAX_STATED_SIDE}, \
    [(first) + 2] = {"y", PARAM_NUMBER, -MAX_STATED_SIDE, MAX_STATED_SIDE}
/* clang-format on */

static const struct param arguments[URL_ARGUMENT_COUNT] = {
    [URL_TYPE] = {"the type", PARAM_WORD, .words = types},
    [URL_WIDTH] = PIXELS("width"),
    [URL_HEIGHT] = PIXELS("height"),
    [URL_MIN_WIDTH] = PIXELS("width"),
    [URL_MIN_HEIGHT] = PIXELS("height"),
    [URL_ZOOM_X] = FACTOR("the factor"),
    [URL_ZOOM_Y] = FACTOR("the factor"),
    [URL_DPR] = FACTOR("the factor"),
    [URL_ENLARGE] = SWITCH("enlarge"),
    [URL_EXTEND] = SWITCH("extend"),
    GRAVITY(URL_EXTEND_GRAVITY, extend_gravities),
    [URL_EXTEND_ASPECT] = SWITCH("extend"),
    GRAVITY(URL_ASPECT_GRAVITY, extend_gravities),
    GRAVITY(URL_GRAVITY, crop_gravities),
    [URL_CROP_WIDTH] = LENGTH("width"),
    [URL_CROP_HEIGHT] = LENGTH("height"),
    GRAVITY(URL_CROP_GRAVITY, crop_gravities),
    [URL_TRIM] = {"the threshold", PARAM_NUMBER, 0, 255},
    [URL_TRIM_COLOR] = {"the colour", PARAM_COLOR},
    [URL_TRIM_EQUAL_ACROSS] = SWITCH("equal_hor"),
    [URL_TRIM_EQUAL_DOWN] = SWITCH("equal_ver"),
    [URL_PAD_TOP] = PIXELS("top"),
    [URL_PAD_RIGHT] = PIXELS("right"),
    [URL_PAD_BOTTOM] = PIXELS("bottom"),
    [URL_PAD_LEFT] = PIXELS("left"),
    [URL_AUTO_ROTATE] = SWITCH("it"),
    [URL_ROTATE] = {"the angle", PARAM_INTEGER, -3600, 3600},
    [URL_FLIP_X] = SWITCH("horizontal"),
    [URL_FLIP_Y] = SWITCH("vertical"),
    [URL_BACKGROUND] = {"the colour", PARAM_COLOR},
    [URL_BLUR] = {"sigma", PARAM_NUMBER, 0, 100},
    [URL_SHARPEN] = {"sigma", PARAM_NUMBER, 0, 100},
    [URL_PIXELATE] = {"the size", PARAM_INTEGER, 0, 4096},
    [URL_WATERMARK] = {"opacity", PARAM_NUMBER, 0, 1},
    GRAVITY(URL_WATERMARK_GRAVITY, watermark_gravities),
    [URL_WATERMARK_SCALE] = {"scale", PARAM_NUMBER, 0, 10},
    [URL_STRIP_METADATA] = SWITCH("it"),
    [URL_KEEP_COPYRIGHT] = SWITCH("it"),
    [URL_STRIP_PROFILE] = SWITCH("it"),
    [URL_PRESERVE_HDR] = SWITCH("it"),
    [URL_ENFORCE_THUMBNAIL] = SWITCH("it"),
    [URL_DISABLE_ANIMATION] = SWITCH("it"),
    [URL_PAGE] = {"it", PARAM_INTEGER, 0, INT_MAX - 1},
    [URL_RAW] = SWITCH("it"),
    [URL_QUALITY] = {"quality", PARAM_INTEGER, 0, 100},
    [URL_MAX_BYTES] = {"it", PARAM_INTEGER, 0, INT_MAX},
    [URL_FORMAT] = {"the format", PARAM_TEXT, 1, 16},
    [URL_EXPIRES] = {"the time", PARAM_NUMBER, 0, 1e15},
    [URL_FILENAME] = {"the name", PARAM_TEXT, 1, 1024},
    [URL_FILENAME_ENCODED] = SWITCH("encoded"),
    [URL_ATTACHMENT] = SWITCH("it"),
    [URL_MAX_MEGAPIXELS] = {"it", PARAM_NUMBER, 0, 1e15},
    [URL_MAX_FILE_SIZE] = {"it", PARAM_NUMBER, 0, 1e15},
    [URL_MAX_FRAMES] = {"it", PARAM_INTEGER, 0, INT_MAX},
    [URL_MAX_FRAME_MEGAPIXELS] = {"it", PARAM_NUMBER, 0, 1e15},
    [URL_MAX_SIDE] = PIXELS("it"),
    [URL_OPS] = {"the chain", PARAM_TEXT, 1, 16384},
};

/* Brings imgproxy's `t`, `f` and three-digit colours to the spelling that param_parse() takes. */
static const char *respell(const struct param *param, const char *text, char color[7])
{
    if (param->type == PARAM_BOOLEAN)
        return names_equal(text, "t") ? "true" : names_equal(text, "f") ? "false" : text;
    if (param->type != PARAM_COLOR || strspn(text, G_CSET_DIGITS "abcdefABCDEF") != 3 || text[3])
        return text;
    g_snprintf(color, 7, "%c%c%c%c%c%c", text[0], text[0], text[1], text[1], text[2], text[2]);
    return color;
}

static bool set(struct url_options *options, enum url_argument argument, const char *text,
                struct error *error)
{
    char color[7];
    const struct param *param = &arguments[argument];
    return *text == '\0' || param_parse(param, respell(param, text, color), options->pool,
                                        &options->values[argument], error);
}

static bool read_background(struct url_options *options, char **texts, struct error *error)
{
    static const struct param level = {"each level", PARAM_INTEGER, .max = 255};
    struct value *color = &options->values[URL_BACKGROUND];
    const unsigned count = g_strv_length(texts);
    *color = (struct value){0};
    if (count <= 1)
        return count == 0 || set(options, URL_BACKGROUND, texts[0], error);
    if (count != 3)
        return error_set(error, ERROR_BAD_REQUEST, "it takes a colour in hex, or R:G:B");

    struct value levels[3];
    for (int i = 0; i < 3; i++)
        if (!param_parse(&level, texts[i], NULL, &levels[i], error))
            return false;
    *color = (struct value){.given = true,
                            .color = {(uint8_t)levels[0].integer, (uint8_t)levels[1].integer,
                                      (uint8_t)levels[2].integer, 255}};
    return true;
}

static bool read_qualities(struct url_options *options, char **texts, struct error *error)
{
    for (; *texts; texts += 2) {
        const struct format *format = format_from_word(texts[0]);
        struct value quality;
        if (!format || !texts[1])
            return error_set(error, ERROR_BAD_REQUEST,
                             "it takes pairs of a format and a quality, such as webp:70");
        if (!param_parse(&arguments[URL_QUALITY], texts[1], NULL, &quality, error))
            return false;
        options->qualities[format_index(format)] = (uint8_t)quality.integer;
    }
    return true;
}

static bool read_presets(struct url_options *options, char **texts, struct error *error)
{
    for (; *texts; texts++)
        if (**texts && !url_options_apply_preset(options, *texts, error))
            return false;
    return true;
}

/* A cache buster has done its work by being in the URL. */
static bool read_cachebuster(struct url_options *options, char **texts, struct error *error)
{
    (void)options, (void)texts, (void)error;
    return true;
}

static bool refuse_passing_on(struct url_options *options, char **texts, struct error *error)
{
    (void)options, (void)texts;
    return error_set(error, ERROR_BAD_REQUEST,
                     "rasterd never passes on bytes that it has not encoded itself");
}

static bool read_raw(struct url_options *options, char **texts, struct error *error)
{
    return (!*texts || set(options, URL_RAW, *texts, error)) &&
           (!options->values[URL_RAW].boolean || refuse_passing_on(options, texts, error));
}

/* A gravity and its two offsets. */
#define PLACE(gravity) (gravity), (gravity) + 1, (gravity) + 2

static const struct option {
    const char *names[3];
    enum url_argument arguments[MAX_ARGUMENTS + 1];
    /* It is short for other options, so an argument that it leaves out keeps its earlier value. */
    bool is_shorthand;
    bool (*read)(struct url_options *options, char **texts, struct error *error); /* Or NULL. */
} option_table[] = {
    {{"resize", "rs"},
     .arguments = {URL_TYPE, URL_WIDTH, URL_HEIGHT, URL_ENLARGE, URL_EXTEND,
                   PLACE(URL_EXTEND_GRAVITY)},
     .is_shorthand = true},
    {{"size", "s"},
     .arguments = {URL_WIDTH, URL_HEIGHT, URL_ENLARGE, URL_EXTEND, PLACE(URL_EXTEND_GRAVITY)},
     .is_shorthand = true},
    {{"resizing_type", "rt"}, .arguments = {URL_TYPE}},
    {{"width", "w"}, .arguments = {URL_WIDTH}},
    {{"height", "h"}, .arguments = {URL_HEIGHT}},
    {{"min-width", "mw"}, .arguments = {URL_MIN_WIDTH}},
    {{"min-height", "mh"}, .arguments = {URL_MIN_HEIGHT}},
    {{"zoom", "z"}, .arguments = {URL_ZOOM_X, URL_ZOOM_Y}},
    {{"dpr"}, .arguments = {URL_DPR}},
    {{"enlarge", "el"}, .arguments = {URL_ENLARGE}},
    {{"extend", "ex"}, .arguments = {URL_EXTEND, PLACE(URL_EXTEND_GRAVITY)}},
    {{"extend_aspect_ratio", "extend_ar", "exar"},
     .arguments = {URL_EXTEND_ASPECT, PLACE(URL_ASPECT_GRAVITY)}},
    {{"gravity", "g"}, .arguments = {PLACE(URL_GRAVITY)}},
    {{"crop", "c"}, .arguments = {URL_CROP_WIDTH, URL_CROP_HEIGHT, PLACE(URL_CROP_GRAVITY)}},
    {{"trim", "t"},
     .arguments = {URL_TRIM, URL_TRIM_COLOR, URL_TRIM_EQUAL_ACROSS, URL_TRIM_EQUAL_DOWN}},
    {{"padding", "pd"}, .arguments = {URL_PAD_TOP, URL_PAD_RIGHT, URL_PAD_BOTTOM, URL_PAD_LEFT}},
    {{"auto_rotate", "ar"}, .arguments = {URL_AUTO_ROTATE}},
    {{"rotate", "rot"}, .arguments = {URL_ROTATE}},
    {{"flip", "fl"}, .arguments = {URL_FLIP_X, URL_FLIP_Y}},
    {{"background", "bg"}, .read = read_background},
    {{"blur", "bl"}, .arguments = {URL_BLUR}},
    {{"sharpen", "sh"}, .arguments = {URL_SHARPEN}},
    {{"pixelate", "pix"}, .arguments = {URL_PIXELATE}},
    {{"watermark", "wm"},
     .arguments = {URL_WATERMARK, PLACE(URL_WATERMARK_GRAVITY), URL_WATERMARK_SCALE}},
    {{"strip_metadata", "sm"}, .arguments = {URL_STRIP_METADATA}},
    {{"keep_copyright", "kcr"}, .arguments = {URL_KEEP_COPYRIGHT}},
    {{"strip_color_profile", "scp"}, .arguments = {URL_STRIP_PROFILE}},
    {{"preserve_hdr", "ph"}, .arguments = {URL_PRESERVE_HDR}},
    {{"enforce_thumbnail", "eth"}, .arguments = {URL_ENFORCE_THUMBNAIL}},
    {{"disable_animation", "da"}, .arguments = {URL_DISABLE_ANIMATION}},
    {{"page", "pg"}, .arguments = {URL_PAGE}},
    {{"quality", "q"}, .arguments = {URL_QUALITY}},
    {{"format_quality", "fq"}, .read = read_qualities},
    {{"max_bytes", "mb"}, .arguments = {URL_MAX_BYTES}},
    {{"format", "f", "ext"}, .arguments = {URL_FORMAT}},
    {{"cachebuster", "cb"}, .read = read_cachebuster},
    {{"expires", "exp"}, .arguments = {URL_EXPIRES}},
    {{"filename", "fn"}, .arguments = {URL_FILENAME, URL_FILENAME_ENCODED}},
    {{"return_attachment", "att"}, .arguments = {URL_ATTACHMENT}},
    {{"preset", "pr"}, .read = read_presets},
    {{"max_src_resolution", "msr"}, .arguments = {URL_MAX_MEGAPIXELS}},
    {{"max_src_file_size", "msfs"}, .arguments = {URL_MAX_FILE_SIZE}},
    {{"max_animation_frames", "maf"}, .arguments = {URL_MAX_FRAMES}},
    {{"max_animation_frame_resolution", "mafr"}, .arguments = {URL_MAX_FRAME_MEGAPIXELS}},
    {{"max_result_dimension", "mrd"}, .arguments = {URL_MAX_SIDE}},
    {{"raw"}, .read = read_raw},
    {{"skip_processing", "skp"}, .read = refuse_passing_on},
    {{"ops"}, .arguments = {URL_OPS}},
};

static const struct option *option_named(const char *name, struct error *error)
{
    for (const struct option *option = option_table; option < option_table + COUNT_OF(option_table);
         option++)
        for (size_t i = 0; i < COUNT_OF(option->names) && option->names[i]; i++)
            if (names_equal(option->names[i], name))
                return option;

    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(option_table); i++)
        suggestion_offer(&suggestion, option_table[i].names[0]);
    suggestion_refuse(&suggestion, "option", "docs/urls.md", error);
    return NULL;
}

static bool read_arguments(struct url_options *options, const struct option *option, char **texts,
                           struct error *error)
{
    int count = 0;
    for (; option->arguments[count]; count++)
        if (!option->is_shorthand)
            options->values[option->arguments[count]] = (struct value){0};

    for (int i = 0; texts[i]; i++) {
        if (i >= count && *texts[i])
            return error_set(error, ERROR_BAD_REQUEST, "it takes at most %d argument%s", count,
                             count == 1 ? "" : "s");
        if (i < count && !set(options, option->arguments[i], texts[i], error))
            return false;
    }
    return true;
}

bool url_options_read(struct url_options *options, char *text, struct error *error)
{
    const char *name = strsep(&text, ":");
    const struct option *option = option_named(name, error);
    if (!option)
        return false;

    g_auto(GStrv) texts = g_strsplit(text ? text : "", ":", -1);
    for (char **each = texts; *each; each++)
        if (!percent_decode(*each))
            return error_set(error, ERROR_BAD_REQUEST, "%s: it holds a NUL byte (%%00)", name);
    return (option->read ? option->read(options, texts, error)
                         : read_arguments(options, option, texts, error)) ||
           error_prefix(error, "%s: ", name);
}

bool url_options_apply_preset(struct url_options *options, const char *name, struct error *error)
{
    const char *text = options->presets ? g_hash_table_lookup(options->presets, name) : NULL;
    if (!text)
        return error_set(error, ERROR_BAD_REQUEST, "there is no preset '%.40s'", name);
    if (options->preset_depth == MAX_PRESET_DEPTH)
        return error_set(error, ERROR_BAD_REQUEST, "the preset '%.40s' leads back to itself", name);

    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    bool ok = true;
    options->preset_depth++;
    for (char **part = parts; ok && *part; part++)
        ok = **part == '\0' || url_options_read(options, *part, error);
    options->preset_depth--;
    return ok;
}
