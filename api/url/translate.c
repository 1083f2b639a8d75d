#include "api/url/translate.h"

#include <math.h>
#include <string.h>

#include "api/encoding.h"
#include "api/request/chain.h"
#include "ops/url/operations.h"

enum {
    MAX_OWN_CALLS = 8 /* Beside those of the option `ops`. */
};

struct translation {
    const struct value *values;
    struct request_reader *reader;
    struct error *error;
    struct url_geometry *geometry;
    struct call calls[MAX_OWN_CALLS + MAX_CALLS];
    int call_count;
};

static double number_or(struct value value, double fallback)
{
    return value.given ? value.number : fallback;
}

static int integer_or(struct value value, int fallback)
{
    return value.given ? value.integer : fallback;
}

static struct anchor anchor_of(const struct value *gravity)
{
    return (struct anchor){integer_or(gravity[0], ANCHOR_CENTER), gravity[1].number,
                           gravity[2].number};
}

/* As in CSS, a side that is left out takes after its opposite, or else after the top. */
static struct margins padding_of(const struct value *values)
{
    const int top = values[URL_PAD_TOP].integer, right = integer_or(values[URL_PAD_RIGHT], top);
    return (struct margins){top, right, integer_or(values[URL_PAD_BOTTOM], top),
                            integer_or(values[URL_PAD_LEFT], right)};
}

static struct framing framing_of(const struct value *values)
{
    const double zoom = number_or(values[URL_ZOOM_X], 1);
    return (struct framing){
        .quarter_turns = (values[URL_ROTATE].integer / 90 % 4 + 4) % 4,
        .mirror_x = values[URL_FLIP_X].boolean,
        .mirror_y = values[URL_FLIP_Y].boolean,
        .crop = {values[URL_CROP_WIDTH].number, values[URL_CROP_HEIGHT].number},
        .crop_anchor =
            anchor_of(&values[values[URL_CROP_GRAVITY].given ? URL_CROP_GRAVITY : URL_GRAVITY]),
        .type = (enum resizing_type)values[URL_TYPE].integer,
        .box = {values[URL_WIDTH].integer, values[URL_HEIGHT].integer},
        .least = {values[URL_MIN_WIDTH].integer, values[URL_MIN_HEIGHT].integer},
        .zoom = {zoom, number_or(values[URL_ZOOM_Y], zoom)},
        .dpr = number_or(values[URL_DPR], 1),
        .enlarge = values[URL_ENLARGE].boolean,
        .anchor = anchor_of(&values[URL_GRAVITY]),
        .extend = values[URL_EXTEND].boolean,
        .extend_aspect = values[URL_EXTEND_ASPECT].boolean,
        .extend_anchor = anchor_of(&values[URL_EXTEND_GRAVITY]),
        .aspect_anchor = anchor_of(&values[URL_ASPECT_GRAVITY]),
        .padding = padding_of(values),
        .max_side = values[URL_MAX_SIDE].integer,
    };
}

static struct watermark watermark_of(const struct value *values)
{
    return (struct watermark){
        .opacity = values[URL_WATERMARK].number,
        .anchor = anchor_of(&values[URL_WATERMARK_GRAVITY]),
        .tile = values[URL_WATERMARK_GRAVITY].integer == URL_GRAVITY_REPEAT,
        .scale = values[URL_WATERMARK_SCALE].number,
    };
}

static bool check_framing(const struct value *values, const struct framing *framing,
                          struct error *error)
{
    if (values[URL_ROTATE].integer % 90 != 0)
        return error_set(error, ERROR_BAD_REQUEST, "rotate: the angle must be a multiple of 90");
    const struct anchor anchors[] = {framing->crop_anchor, framing->anchor, framing->extend_anchor,
                                     framing->aspect_anchor};
    for (const struct anchor *anchor = anchors; anchor < anchors + COUNT_OF(anchors); anchor++) {
        if (anchor->kind == ANCHOR_FOCUS &&
            (fmin(anchor->x, anchor->y) < 0 || fmax(anchor->x, anchor->y) > 1))
            return error_set(error, ERROR_BAD_REQUEST, "the gravity fp takes x and y from 0 to 1");
        if (anchor->kind == ANCHOR_SMART && (anchor->x || anchor->y))
            return error_set(error, ERROR_BAD_REQUEST, "the gravity sm takes no offsets");
    }
    return true;
}

static void add_own_call(struct translation *translation, const struct operation *operation)
{
    translation->calls[translation->call_count++] =
        (struct call){operation, {{.data = translation->geometry}}};
}

/* Adds public operations, written as in the parameter `ops`. */
G_GNUC_PRINTF(2, 3) static bool add_calls(struct translation *translation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    struct chain chain;
    if (!chain_from_text(text, translation->reader->pool, &chain, translation->error))
        return false;
    for (int i = 0; i < chain.count; i++)
        translation->calls[translation->call_count++] = chain.calls[i];
    return true;
}

static unsigned packed(struct rgba color)
{
    return (unsigned)color.red << 24 | color.green << 16 | color.blue << 8 | color.alpha;
}

static bool add_trim(struct translation *translation)
{
    static const char *const symmetries[2][2] = {{"none", "vertical"}, {"horizontal", "both"}};
    const struct value *values = translation->values;
    char color[sizeof ":color=rrggbbaa"] = "";
    if (values[URL_TRIM_COLOR].given)
        g_snprintf(color, sizeof color, ":color=%08x", packed(values[URL_TRIM_COLOR].color));
    if (!values[URL_TRIM].given)
        return true;
    return add_calls(
        translation, "trim:threshold=%.0f:symmetric=%s%s", values[URL_TRIM].number,
        symmetries[values[URL_TRIM_EQUAL_ACROSS].boolean][values[URL_TRIM_EQUAL_DOWN].boolean],
        color);
}

static bool add_filters(struct translation *translation)
{
    const double least_sigma = 0.01;
    const struct value *values = translation->values;
    const double blur = values[URL_BLUR].number, sharpen = values[URL_SHARPEN].number;
    const int block = values[URL_PIXELATE].integer;
    return (blur < least_sigma || add_calls(translation, "blur:sigma=%g", blur)) &&
           (sharpen < least_sigma || add_calls(translation, "sharpen:sigma=%g", sharpen)) &&
           (block <= 1 || add_calls(translation, "pixelate:size=%d", block));
}

static bool add_ops(struct translation *translation)
{
    const struct value ops = translation->values[URL_OPS];
    if (!ops.given)
        return true;
    g_autofree char *text = g_strdup(ops.text);
    if (!base64url_decode(text))
        return error_set(translation->error, ERROR_BAD_REQUEST,
                         "ops: it must be a chain of operations in base64url");
    return add_calls(translation, "%s", text) || error_prefix(translation->error, "ops: ");
}

static bool pads(const struct framing *framing)
{
    const struct margins padding = framing->padding;
    return framing->extend || framing->extend_aspect ||
           padding.top + padding.right + padding.bottom + padding.left > 0;
}

/* In the order in which imgproxy works, whatever the order in the URL. */
static bool make_calls(struct translation *translation)
{
    if (!add_trim(translation))
        return false;
    add_own_call(translation, &url_resize_operation);
    if (!add_filters(translation) || !add_ops(translation))
        return false;
    if (pads(&translation->geometry->framing))
        add_own_call(translation, &url_pad_operation);
    if (translation->values[URL_BACKGROUND].given && !add_calls(translation, "flatten"))
        return false;
    if (translation->geometry->watermark.opacity > 0)
        add_own_call(translation, &url_watermark_operation);
    return true;
}

/* Gives one of the options that every image request takes. */
G_GNUC_PRINTF(3, 4)
static bool add_field(struct translation *translation, const char *name, const char *format, ...)
{
    char text[32];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *copy = pool_copy(translation->reader->pool, text, strlen(text), translation->error);
    return copy && fields_add(translation->reader->fields, name, copy, translation->error);
}

static bool is_turned_off(struct value value)
{
    return value.given && !value.boolean;
}

static bool add_fields(struct translation *translation)
{
    const struct value *values = translation->values;
    const bool needs_background =
        values[URL_BACKGROUND].given || pads(&translation->geometry->framing);
    /* New area is transparent by default, and white where the format has no alpha. */
    const unsigned background =
        values[URL_BACKGROUND].given ? packed(values[URL_BACKGROUND].color) : 0xffffff00;
    const char *metadata = is_turned_off(values[URL_STRIP_METADATA]) ? "keep"
                           : values[URL_KEEP_COPYRIGHT].boolean      ? "copyright"
                                                                     : "strip";
    const bool still = values[URL_DISABLE_ANIMATION].boolean || values[URL_MAX_FRAMES].integer == 1;
    const int quality = values[URL_QUALITY].integer, max_bytes = values[URL_MAX_BYTES].integer;
    return add_field(translation, "format", "%s",
                     values[URL_FORMAT].given ? values[URL_FORMAT].text : "auto") &&
           (!needs_background || add_field(translation, "background", "%08x", background)) &&
           add_field(translation, "metadata", "%s", metadata) &&
           (values[URL_PRESERVE_HDR].boolean || add_field(translation, "depth", "8")) &&
           (!is_turned_off(values[URL_STRIP_PROFILE]) ||
            add_field(translation, "profile", "keep")) &&
           add_field(translation, "autorotate", "%d", !is_turned_off(values[URL_AUTO_ROTATE])) &&
           (!still || add_field(translation, "frames", "first")) &&
           (!values[URL_PAGE].given ||
            add_field(translation, "page", "%d", values[URL_PAGE].integer + 1)) &&
           (!quality || add_field(translation, "quality", "%d", quality)) &&
           (!max_bytes || add_field(translation, "max_bytes", "%d", max_bytes));
}

bool url_translate(const struct url_options *options, struct request_reader *reader,
                   struct error *error)
{
    const struct value *values = options->values;
    const struct url_geometry geometry = {.framing = framing_of(values),
                                          .watermark = watermark_of(values)};
    struct translation translation = {
        .values = values,
        .reader = reader,
        .error = error,
        .geometry = pool_copy(reader->pool, &geometry, sizeof geometry, error),
    };
    if (!translation.geometry || !check_framing(values, &geometry.framing, error) ||
        !make_calls(&translation) || !add_fields(&translation))
        return false;

    const size_t size = (size_t)translation.call_count * sizeof(struct call);
    const struct chain chain = {pool_copy(reader->pool, translation.calls, size, error),
                                translation.call_count};
    if (!chain.calls || !request_read_chain(reader, chain, error))
        return false;
    /* A URL's depth=8 is only an upper bound, so a PNG may still have a palette. */
    reader->request->outputs[0].wish.options.plain_samples = false;
    if (!values[URL_QUALITY].integer)
        memcpy(reader->request->outputs[0].wish.qualities, options->qualities,
               sizeof options->qualities);
    return true;
}

static bool browsers_show(const struct format *format)
{
    static const char *const names[] = {"jpeg", "png", "gif", "webp", "avif", NULL};
    return g_strv_contains(names, format->name);
}

void url_adapt_to_source(const struct format *source, struct request *request)
{
    struct encode_wish *wish = &request->outputs[0].wish;
    /* The frames of other formats are pages, which must not become an animation. */
    request->decoding.all_frames &= browsers_show(source);
    if (wish->choice != CHOOSE_FOR_WEB || !browsers_show(source) || !format_is_writable(source))
        return;

    /* A JPEG stays one even if it is padded, for which the usual choice would be PNG. */
    if (source == &jpeg_format && wish->candidates.count == 0) {
        wish->choice = CHOOSE_STATED;
        wish->options.format = source;
    }
    format_list_add(&wish->candidates, source);
}

static bool check_megapixels(double pixels, struct value limit, const char *what,
                             const char *option, struct error *error)
{
    return !limit.number || pixels <= limit.number * 1e6 ||
           error_set(error, ERROR_TOO_LARGE, "%s has %.0f pixels, and %s is %g megapixels", what,
                     pixels, option, limit.number);
}

bool url_check_limits(const struct url_options *options, const struct picture *source,
                      struct error *error)
{
    const struct value *values = options->values;
    const int max_frames = values[URL_MAX_FRAMES].integer, frames = source->frame_count;
    const double pixels = (double)shape_pixels(source->frames[0].shape);
    if (max_frames && frames > max_frames)
        return error_set(error, ERROR_TOO_LARGE,
                         "the source has %d frames, and max_animation_frames is %d", frames,
                         max_frames);
    /* A limit on each frame takes the place of the one on their sum, as in imgproxy. */
    if (frames > 1 && values[URL_MAX_FRAME_MEGAPIXELS].number)
        return check_megapixels(pixels, values[URL_MAX_FRAME_MEGAPIXELS], "each frame",
                                "max_animation_frame_resolution", error);
    return check_megapixels(pixels * frames, values[URL_MAX_MEGAPIXELS], "the source",
                            "max_src_resolution", error);
}
