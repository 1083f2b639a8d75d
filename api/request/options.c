#include "api/request/options.h"

#include <limits.h>
#include <string.h>

#include "api/names.h"

enum {
    MAX_FORMAT_WORDS = 2 * MAX_FORMATS + 2 /* A name and an alias for each, "auto" and NULL. */
};

static const char *format_words[MAX_FORMAT_WORDS];

/* Before main(), since the tables below are constants that anything may read. */
__attribute__((constructor)) static void list_format_words(void)
{
    const char **word = format_words;
    for (const struct format *const *format = formats; *format; format++) {
        if ((*format)->max_side == 0)
            continue;
        *word++ = (*format)->name;
        if ((*format)->alias)
            *word++ = (*format)->alias;
    }
    *word = "auto";
}

static const char *const subsampling_words[] = {
    [SUBSAMPLING_420] = "420", [SUBSAMPLING_422] = "422", [SUBSAMPLING_444] = "444", NULL};
static const char *const effort_words[] = {
    [EFFORT_NORMAL] = "normal", [EFFORT_FAST] = "fast", [EFFORT_BEST] = "best", NULL};
static const char *const metadata_words[] = {"strip", "keep", "copyright", NULL};
static const char *const profile_words[] = {"srgb", "keep", "ignore", NULL};
static const char *const depth_words[] = {[SAMPLE_8] = "8", [SAMPLE_16] = "16", NULL};
static const char *const dtype_words[] = {[TENSOR_UINT8] = "uint8",
                                          [TENSOR_UINT16] = "uint16",
                                          [TENSOR_FLOAT16] = "float16",
                                          [TENSOR_FLOAT32] = "float32",
                                          NULL};
static const char *const layout_words[] = {"hwc", "chw", NULL};
static const char *const channels_words[] = {[TENSOR_RGB] = "rgb",
                                             [TENSOR_BGR] = "bgr",
                                             [TENSOR_GRAY] = "gray",
                                             [TENSOR_RGBA] = "rgba",
                                             NULL};
static const char *const frames_words[] = {"all", "first", NULL};
static const char *const reply_words[] = {[REPLY_IMAGE] = "image",
                                          [REPLY_JSON] = "json",
                                          [REPLY_MULTIPART] = "multipart",
                                          [REPLY_TAR] = "tar",
                                          NULL};
const char *const device_words[] = {
    [DEVICE_AUTO] = "auto", [DEVICE_GPU] = "gpu", [DEVICE_CPU] = "cpu", NULL};

const struct param output_options[OUTPUT_OPTION_COUNT + 1] = {
    [OPTION_FORMAT] =
        {"format", PARAM_WORD, .words = format_words,
         .help =
             "The output's format. Without it, the input's, except that edge maps and new alpha "
             "get PNG, and an input that cannot be written gets JPEG or PNG. auto takes the first "
             "of the setting auto_formats that the Accept "
             "header names and that holds the image, else JPEG, or PNG with alpha."},
    [OPTION_QUALITY] = {"quality", PARAM_INTEGER, 1, 100, .fallback = "80",
                        .help = "For lossy formats. AVIF has a scale of its own, and without this "
                                "takes what looks like 80 in WebP: 67 at normal effort."},
    [OPTION_MAX_BYTES] =
        {"max_bytes", PARAM_INTEGER, 1, INT_MAX,
         .help = "Takes the best quality, up to quality, whose file has at most this many bytes. "
                 "The metadata gives that quality. It is an error if none fits."},
    [OPTION_EFFORT] = {"effort", PARAM_WORD, .words = effort_words, .fallback = "normal",
                       .help = "Trades time against bytes, in AVIF, WebP, JPEG, JPEG XL, PNG and "
                               "TIFF. Of these, the GPU writes only JPEG at best."},
    [OPTION_LOSSLESS] =
        {"lossless", PARAM_BOOLEAN, .fallback = "false",
         .help = "For WebP, AVIF and JPEG XL. Without this and format, a lossless input "
                 "stays lossless."},
    [OPTION_PROGRESSIVE] = {"progressive", PARAM_BOOLEAN, .fallback = "false",
                            .help = "Writes a progressive JPEG."},
    [OPTION_SUBSAMPLING] = {"subsampling", PARAM_WORD, .words = subsampling_words,
                            .help =
                                "Of the chroma, in JPEG and AVIF. Without it, 420; but 444 from "
                                "quality 90, and in an AVIF of text or of sharp colours."},
    [OPTION_DEPTH] = {"depth", PARAM_WORD, .words = depth_words,
                      .help =
                          "The bits of a sample, which also rules out a palette PNG and a 1-bit "
                          "file. Without it, the input's, where the output holds that: PNG, "
                          "TIFF and PNM hold 16 bits, and TIFF floats too. format=auto gives 8."},
    [OPTION_COLORS] =
        {"colors", PARAM_INTEGER, 2, 256,
         .help = "Writes a PNG or a GIF with a palette of at most this many colours, dithered if "
                 "the image has more. Without format, a still becomes a PNG, unless it is a GIF."},
    [OPTION_BACKGROUND] = {"background", PARAM_COLOR,
                           .help =
                               "What transparency is laid on when the format has none, and what "
                               "fills new area. Without it, white; but new area in an image "
                               "with alpha is transparent."},
    [OPTION_DTYPE] =
        {"dtype", PARAM_WORD, .words = dtype_words, .fallback = "uint8",
         .help = "For npy: the type of an element. White is the largest integer, or 1 in floats."},
    [OPTION_LAYOUT] = {"layout", PARAM_WORD, .words = layout_words, .fallback = "hwc",
                       .help = "For npy: the order of height, width and channel among the axes."},
    [OPTION_CHANNELS] = {"channels", PARAM_WORD, .words = channels_words, .fallback = "rgb",
                         .help = "For npy: its channels, whatever the input has."},
    [OPTION_MEAN] = {"mean", PARAM_NUMBERS, -1e6, 1e6, .max_count = 4,
                     .help = "For npy in floats: what is subtracted, as one number or one for each "
                             "channel. Without it, 0."},
    [OPTION_STD] =
        {"std", PARAM_NUMBERS, 1e-6, 1e6, .max_count = 4,
         .help = "For npy in floats: what the difference is then divided by. Without it, 1."},
};

const struct param request_options[REQUEST_OPTION_COUNT + 1] = {
    [OPTION_METADATA] =
        {"metadata", PARAM_WORD, .words = metadata_words, .fallback = "strip",
         .help =
             "keep carries EXIF, XMP, IPTC, comments, PNG's text and the density over, with the "
             "orientation reset and no embedded thumbnail. A warning names whatever is lost. "
             "copyright carries over only EXIF's Artist and Copyright."},
    [OPTION_AUTOROTATE] = {"autorotate", PARAM_BOOLEAN, .fallback = "true",
                           .help = "Turns the image upright before any operation."},
    [OPTION_PROFILE] = {"profile", PARAM_WORD, .words = profile_words, .fallback = "srgb",
                        .help = "srgb converts colours by the embedded profile. keep works in the "
                                "input's RGB or gray space and embeds its profile, where the "
                                "output holds one. ignore takes the samples as they are."},
    [OPTION_FRAMES] = {"frames", PARAM_WORD, .words = frames_words, .fallback = "all",
                       .help =
                           "Of an animation or a multi-page TIFF. GIF, WebP, AVIF and TIFF hold "
                           "several; other formats take the first, with a warning."},
    [OPTION_PAGE] = {"page", PARAM_INTEGER, 1, INT_MAX,
                     .help = "Takes one page or frame, counted from 1. Without it, a PDF gives its "
                             "first page."},
    [OPTION_DPI] = {"dpi", PARAM_NUMBER, 1, 10000,
                    .help =
                        "How finely an SVG or a PDF is drawn. Without it, 96 for SVG and 72 for "
                        "PDF. A chain that starts with resize draws at the size asked for."},
    [OPTION_PARTIAL] = {"partial", PARAM_BOOLEAN, .fallback = "false",
                        .help = "Returns what can be read of a cut-off image, with a warning."},
    [OPTION_DEVICE] = {"device", PARAM_WORD, .words = device_words, .fallback = "auto",
                       .help =
                           "Where the work runs. auto chooses from the request alone; gpu is an "
                           "error where there is none."},
    [OPTION_REPLY] = {"reply", PARAM_WORD, .words = reply_words,
                      .help = "The form of the reply. Without it, image; or multipart for a spec "
                              "with outputs."},
};

const struct format *format_from_word(const char *word)
{
    const struct format *const *format = formats;
    while (*format && !names_equal((*format)->name, word) &&
           !((*format)->alias && names_equal((*format)->alias, word)))
        format++;
    return *format;
}

static bool is_chosen(const struct value *values, enum request_option option, const char *word)
{
    return strcmp(request_options[option].words[values[option].integer], word) == 0;
}

void options_apply_to_request(const struct value *values, struct request *request)
{
    request->device = (enum device)values[OPTION_DEVICE].integer;
    request->decoding = (struct decode_options){
        .autorotate = values[OPTION_AUTOROTATE].boolean,
        .convert_profile = !is_chosen(values, OPTION_PROFILE, "ignore"),
        .keep_profile = is_chosen(values, OPTION_PROFILE, "keep"),
        .all_frames = is_chosen(values, OPTION_FRAMES, "all") && !values[OPTION_PAGE].given,
        .page = values[OPTION_PAGE].integer,
        .dpi = values[OPTION_DPI].number,
        .partial = values[OPTION_PARTIAL].boolean,
        .keep_metadata = !is_chosen(values, OPTION_METADATA, "strip"),
        .only_copyright = is_chosen(values, OPTION_METADATA, "copyright"),
    };
}

bool options_apply_to_output(const struct value *values, const struct format_list *accepted,
                             struct output_request *output)
{
    output->background = values[OPTION_BACKGROUND];
    output->max_bytes = (size_t)values[OPTION_MAX_BYTES].integer;
    output->wish.given = (values[OPTION_QUALITY].given ? WISH_QUALITY : 0) |
                         (values[OPTION_LOSSLESS].given ? WISH_LOSSLESS : 0) |
                         (values[OPTION_PROGRESSIVE].given ? WISH_PROGRESSIVE : 0) |
                         (values[OPTION_SUBSAMPLING].given ? WISH_SUBSAMPLING : 0) |
                         (values[OPTION_DEPTH].given ? WISH_DEPTH : 0) |
                         (values[OPTION_COLORS].given ? WISH_COLORS : 0) |
                         (values[OPTION_EFFORT].given ? WISH_EFFORT : 0);
    output->wish.depth = (enum sample_type)values[OPTION_DEPTH].integer;
    output->wish.options = (struct encode_options){
        .quality = values[OPTION_QUALITY].integer,
        .effort = (enum effort)values[OPTION_EFFORT].integer,
        .lossless = values[OPTION_LOSSLESS].boolean,
        .progressive = values[OPTION_PROGRESSIVE].boolean,
        .subsampling = (enum subsampling)values[OPTION_SUBSAMPLING].integer,
        .colors = values[OPTION_COLORS].integer,
        .plain_samples = values[OPTION_DEPTH].given,
    };
    output->wish.choice = CHOOSE_LIKE_INPUT;
    if (!values[OPTION_FORMAT].given)
        return false;

    const struct format *stated = format_from_word(format_words[values[OPTION_FORMAT].integer]);
    const bool automatic = !stated;
    output->wish.choice = automatic ? CHOOSE_FOR_WEB : CHOOSE_STATED;
    output->wish.options.format = stated;
    if (automatic)
        output->wish.candidates = *accepted;
    return automatic;
}
