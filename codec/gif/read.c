#include <gif_lib.h>

#include "codec/common/canvas.h"
#include "codec/common/lzw.h"
#include "codec/reader.h"

/* Walks a GIF's images, and gathers what the extensions between them say. */
struct walk {
    const struct reading *reading;
    GifFileType *gif;
    struct bytes rest;
    GraphicsControlBlock control; /* Of the current image. */
    bool has_control;
    bool loops, broken;
    int plays;
    unsigned left_out; /* Kinds of metadata. */
    struct buffer icc, codes, indices;
};

static int on_read(GifFileType *gif, GifByteType *to, int size)
{
    struct walk *walk = gif->UserData;
    return (int)bytes_take(&walk->rest, to, (size_t)size);
}

static const char *describe_error(int code)
{
    return code == D_GIF_ERR_READ_FAILED ? "it ends early" : GifErrorString(code) ?: "bad data";
}

static bool walk_begin(const struct reading *reading, struct walk *walk)
{
    int code = 0;
    *walk = (struct walk){.reading = reading, .rest = reading->file, .plays = 1};
    walk->gif = DGifOpen(walk, on_read, &code);
    return walk->gif || reading_damaged(reading, describe_error(code));
}

static void walk_end(struct walk *walk)
{
    DGifCloseFile(walk->gif, NULL);
    buffer_free(&walk->icc);
    buffer_free(&walk->codes);
    buffer_free(&walk->indices);
}

/* giflib gives an extension as blocks, each of which starts with its size. */
static bool read_extension(struct walk *walk)
{
    int code;
    GifByteType *block;
    if (!DGifGetExtension(walk->gif, &code, &block))
        return false;
    const struct bytes first = {block ? block + 1 : NULL, block ? block[0] : 0};
    if (code == GRAPHICS_EXT_FUNC_CODE && first.size >= 4)
        walk->has_control = DGifExtensionToGCB(4, first.data, &walk->control);
    const bool is_loop =
        code == APPLICATION_EXT_FUNC_CODE && bytes_match(first, 0, LITERAL("NETSCAPE2.0"));
    const bool is_icc =
        code == APPLICATION_EXT_FUNC_CODE && bytes_match(first, 0, LITERAL("ICCRGBG1012"));
    if (code == COMMENT_EXT_FUNC_CODE)
        walk->left_out |= METADATA_COMMENT;
    if (code == APPLICATION_EXT_FUNC_CODE && bytes_match(first, 0, LITERAL("XMP DataXMP")))
        walk->left_out |= METADATA_XMP;

    while (block) {
        if (!DGifGetExtensionNext(walk->gif, &block))
            return false;
        if (block && is_loop && block[0] >= 3 && block[1] == 1) {
            const int repeats = (int)load_le16(block + 2);
            walk->loops = true;
            walk->plays = repeats == 0 ? 0 : min_int(repeats + 1, MAX_PLAYS);
        }
        if (block && is_icc &&
            !buffer_append(&walk->icc, block + 1, block[0], walk->reading->error))
            return false;
    }
    return true;
}

/* False at the end. As in browsers, anything that starts no record ends the file. */
static bool next_image(struct walk *walk)
{
    walk->has_control = false;
    walk->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    GifRecordType type;
    while (DGifGetRecordType(walk->gif, &type) && type != TERMINATE_RECORD_TYPE) {
        const bool is_image = type == IMAGE_DESC_RECORD_TYPE;
        walk->broken = is_image ? !DGifGetImageHeader(walk->gif) : !read_extension(walk);
        if (is_image || walk->broken)
            return !walk->broken;
    }
    return false;
}

static void skip_pixels(struct walk *walk)
{
    GifByteType *block;
    while (!(walk->broken = !DGifGetCodeNext(walk->gif, &block)) && block)
        continue;
}

/* What has to be known of the whole file before any frame can be described. */
struct survey {
    struct shape shape;
    int images;
    bool each_image_is_a_frame;
};

static bool take_survey(const struct reading *reading, struct survey *survey)
{
    struct walk walk;
    if (!walk_begin(reading, &walk))
        return false;
    struct shape shape = {walk.gif->SWidth, walk.gif->SHeight, 3};
    bool timed = false, controlled = false, cleared = false;
    for (survey->images = 0; !walk.broken && next_image(&walk); survey->images++) {
        const GifImageDesc *image = &walk.gif->Image;
        const int disposal = walk.control.DisposalMode;
        if (survey->images == 0) { /* Browsers grow the screen to hold the first image. */
            shape.width = max_int(shape.width, image->Left + image->Width);
            shape.height = max_int(shape.height, image->Top + image->Height);
            cleared = true;
        }
        const bool covers = image->Left == 0 && image->Top == 0 && image->Width >= shape.width &&
                            image->Height >= shape.height &&
                            walk.control.TransparentColor == NO_TRANSPARENT_COLOR;
        if (cleared && !covers)
            shape.channels = 4;
        cleared = disposal == DISPOSE_BACKGROUND || (cleared && disposal == DISPOSE_PREVIOUS);
        timed |= walk.control.DelayTime > 0;
        controlled |= walk.has_control;
        skip_pixels(&walk);
    }
    survey->shape = shape;
    /* With no delays at all, only a GIF89a that shows no sign of animation is one picture. */
    survey->each_image_is_a_frame =
        !timed && (walk.loops || controlled || bytes_match(reading->file, 0, LITERAL("GIF87a")));
    walk_end(&walk);
    return true;
}

/* An image without timing of its own is only a part of the next frame. */
static bool ends_frame(const struct walk *walk, const struct survey *survey, int image_index)
{
    return walk->has_control || survey->each_image_is_a_frame || image_index == survey->images - 1;
}

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "giflib");
    struct survey survey;
    struct walk walk;
    if (!take_survey(reading, &survey) || !walk_begin(reading, &walk))
        return false;
    bool ok = true;
    for (int i = 0; ok && !walk.broken && next_image(&walk); i++) {
        const struct page page = {{survey.shape, 1, 10 * walk.control.DelayTime}, PAGE_LOSSLESS};
        ok = !ends_frame(&walk, &survey, i) || header_add_page(reading, header, page);
        /* The canvas, and an image's codes and indices. An image may be larger than the canvas. */
        const size_t indices = (size_t)walk.gif->Image.Width * (size_t)walk.gif->Image.Height;
        header->decoder_bytes =
            max_size(header->decoder_bytes, shape_bytes(survey.shape) + reading->file.size +
                                                min_size(indices, reading->options->max_pixels));
        skip_pixels(&walk);
    }
    header->plays = walk.plays;
    header->left_out = walk.left_out;
    if (ok && walk.broken && reading->options->all_frames && header->stored_pages > 1)
        ok = reading_incomplete(reading, describe_error(walk.gif->Error));
    ok = ok && header_keep_tag(reading, walk.icc.data, walk.icc.size, &header->icc);
    walk_end(&walk);
    return ok;
}

/* A transparent pixel leaves what is there. There is no branch, which would be hard to predict. */
static void draw_over(const struct lookup *lookup, int transparent, uint8_t *to,
                      const GifPixelType *indices, int width)
{
    const size_t channels = lookup->channels;
    for (int x = 0; x < width; x++, to += channels) {
        uint8_t unseen[4];
        uint8_t *place = indices[x] == transparent ? unseen : to;
        memcpy(place, lookup->pixels[indices[x]], 3);
        place[channels - 1] = lookup->pixels[indices[x]][channels - 1];
    }
}

/* As many of the current image's pixels as can be had. */
static struct bytes read_indices(struct walk *walk)
{
    const size_t size = (size_t)walk->gif->Image.Width * (size_t)walk->gif->Image.Height;
    struct error ignored;
    int root_bits = 0;
    GifByteType *block;
    walk->codes.size = 0;
    for (bool more = DGifGetCode(walk->gif, &root_bits, &block); more && block;)
        more = buffer_append(&walk->codes, block + 1, block[0], &ignored) &&
               DGifGetCodeNext(walk->gif, &block);
    if (size > walk->reading->options->max_pixels ||
        !buffer_reserve(&walk->indices, size + 2 * LZW_MARGIN, &ignored))
        return (struct bytes){0};
    uint8_t *out = walk->indices.data + LZW_MARGIN;
    const struct bytes codes = {walk->codes.data, walk->codes.size};
    return (struct bytes){out, lzw_decode_gif(codes, root_bits, out, size)};
}

/* Draws the current image, as far as `area` holds it. False where the data ends. */
static bool draw(struct walk *walk, struct image area)
{
    static const int passes[][2] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0, 1}}; /* First row, step. */
    const GifImageDesc *image = &walk->gif->Image;
    const ColorMapObject *map = image->ColorMap ? image->ColorMap : walk->gif->SColorMap;
    struct rgba colors[256] = {0};
    for (int i = 0; i < 256; i++) {
        if (map && i < map->ColorCount)
            memcpy(&colors[i], &map->Colors[i], 3);
        colors[i].alpha = 255;
    }
    struct lookup lookup;
    lookup_init(&lookup, colors, 8, area.channels);
    const int transparent = walk->control.TransparentColor;

    struct bytes rest = read_indices(walk);
    const size_t width = (size_t)image->Width;
    for (int pass = image->Interlace ? 0 : 4; pass < (image->Interlace ? 4 : 5); pass++) {
        for (int y = passes[pass][0]; y < image->Height; y += passes[pass][1]) {
            if (rest.size < width)
                return false;
            if (y < area.height && transparent == NO_TRANSPARENT_COLOR)
                row_look_up(&lookup, image_row(area, y), rest.data, area.width);
            else if (y < area.height)
                draw_over(&lookup, transparent, image_row(area, y), rest.data, area.width);
            rest = bytes_from(rest, width);
        }
    }
    return true;
}

/* The patch has no pixels of its own: they are drawn straight onto the frame. */
static struct patch place_patch(const struct walk *walk)
{
    const GifImageDesc *image = &walk->gif->Image;
    const int mode = walk->control.DisposalMode;
    return (struct patch){.image = {.width = image->Width, .height = image->Height},
                          .x = image->Left,
                          .y = image->Top,
                          .disposal = mode == DISPOSE_BACKGROUND ? DISPOSE_CLEAR
                                      : mode == DISPOSE_PREVIOUS ? DISPOSE_RESTORE
                                                                 : DISPOSE_KEEP};
}

static bool draw_frames(struct walk *walk, const struct survey *survey, int count,
                        const struct image *pages)
{
    struct image canvas = {0}; /* A still needs none. */
    for (int i = 0, shown = 0; next_image(walk); i++) {
        const struct image frame = pages[shown];
        const struct patch patch = place_patch(walk);
        if (canvas.pixels)
            image_copy(frame, canvas);
        if (!draw(walk, patch_area(frame, patch)))
            break;
        shown += ends_frame(walk, survey, i);
        if (shown == count)
            return true;
        if (!canvas.pixels)
            canvas = canvas_make(walk->reading, image_shape(frame));
        if (!canvas.pixels)
            return false;
        canvas_dispose(canvas, patch, frame);
    }
    return reading_incomplete(walk->reading, describe_error(walk->gif->Error));
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)reduction;
    struct survey survey;
    struct walk walk;
    if (!take_survey(reading, &survey) || !walk_begin(reading, &walk))
        return false;
    const bool ok = draw_frames(&walk, &survey, header->page_count, pages);
    walk_end(&walk);
    return ok;
}

const struct reader gif_reader = {probe, decode};
