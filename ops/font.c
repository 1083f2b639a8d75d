/* FriBidi orders the text, HarfBuzz shapes it and FreeType draws it. */
#include "ops/font.h"

#include <assert.h>
#include <fribidi.h>
#include <ft2build.h>
#include <glib.h>
#include <hb.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include FT_FREETYPE_H
#include FT_OUTLINE_H

struct font {
    hb_blob_t *file;
    hb_font_t *shaper; /* In the font's own units. Immutable, and so safe for all threads. */
    FT_Library library;
    pthread_mutex_t lock; /* Of `library` and `idle`. */
    GSList *idle;         /* Faces. Each serves one thread at a time. */
};

struct glyph {
    uint32_t index;
    double x, y;                     /* Its origin. */
    double left, top, right, bottom; /* Its ink, from the origin. */
};

/* The state of font_lay_out(). */
struct typesetter {
    hb_font_t *shaper;
    hb_buffer_t *buffer;
    GArray *glyphs;
    double scale; /* Pixels to one of the font's units. */
    double x, y;
    uint32_t missing;
};

struct box {
    int left, top, right, bottom;
};

static FT_Face take_face(struct font *font)
{
    unsigned size;
    const FT_Byte *data = (const FT_Byte *)hb_blob_get_data(font->file, &size);
    FT_Face face = NULL;
    pthread_mutex_lock(&font->lock);
    if (font->idle) {
        face = font->idle->data;
        font->idle = g_slist_delete_link(font->idle, font->idle);
    } else if (FT_New_Memory_Face(font->library, data, size, 0, &face) != 0) {
        face = NULL;
    }
    pthread_mutex_unlock(&font->lock);
    return face;
}

static void return_face(struct font *font, FT_Face face)
{
    pthread_mutex_lock(&font->lock);
    font->idle = g_slist_prepend(font->idle, face);
    pthread_mutex_unlock(&font->lock);
}

static bool load(struct font *font, const char *path, struct error *error)
{
    char *data;
    gsize size;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &data, &size, &failure))
        return error_set(error, ERROR_INTERNAL, "%s", failure->message);
    font->file = hb_blob_create(data, (unsigned)size, HB_MEMORY_MODE_READONLY, data, g_free);

    FT_Face face = FT_Init_FreeType(&font->library) == 0 ? take_face(font) : NULL;
    if (!face || !FT_IS_SCALABLE(face) || !FT_IS_SFNT(face))
        return error_set(error, ERROR_INTERNAL, "%s is not a TrueType or OpenType font", path);
    return_face(font, face);

    hb_face_t *shapes = hb_face_create(font->file, 0);
    font->shaper = hb_font_create(shapes);
    hb_face_destroy(shapes);
    hb_font_make_immutable(font->shaper);
    return true;
}

struct font *font_open(const char *path, struct error *error)
{
    struct font *font = g_new0(struct font, 1);
    pthread_mutex_init(&font->lock, NULL);
    if (load(font, path, error))
        return font;
    font_close(font);
    return NULL;
}

void font_close(struct font *font)
{
    if (!font)
        return;
    g_slist_free(font->idle);
    FT_Done_FreeType(font->library); /* And its faces. */
    hb_font_destroy(font->shaper);
    hb_blob_destroy(font->file);
    pthread_mutex_destroy(&font->lock);
    g_free(font);
}

/* Sets `count` characters of one direction, from `first` on in a line of `length`. */
static void set_run(struct typesetter *setter, const uint32_t *line, int length, int first,
                    int count, bool backwards)
{
    hb_buffer_clear_contents(setter->buffer);
    hb_buffer_add_utf32(setter->buffer, line, length, (unsigned)first, count);
    hb_buffer_set_direction(setter->buffer, backwards ? HB_DIRECTION_RTL : HB_DIRECTION_LTR);
    hb_buffer_guess_segment_properties(setter->buffer);
    hb_shape(setter->shaper, setter->buffer, NULL, 0);

    unsigned total;
    const hb_glyph_info_t *infos = hb_buffer_get_glyph_infos(setter->buffer, &total);
    const hb_glyph_position_t *positions = hb_buffer_get_glyph_positions(setter->buffer, NULL);
    const double scale = setter->scale;
    for (unsigned i = 0; i < total; i++) {
        if (infos[i].codepoint == 0 && !setter->missing)
            setter->missing = line[infos[i].cluster];
        hb_glyph_extents_t ink;
        if (hb_font_get_glyph_extents(setter->shaper, infos[i].codepoint, &ink) && ink.width != 0) {
            const struct glyph glyph = {.index = infos[i].codepoint,
                                        .x = setter->x + scale * positions[i].x_offset,
                                        .y = setter->y - scale * positions[i].y_offset,
                                        .left = scale * ink.x_bearing,
                                        .top = -scale * ink.y_bearing,
                                        .right = scale * (ink.x_bearing + ink.width),
                                        .bottom = -scale * (ink.y_bearing + ink.height)};
            g_array_append_val(setter->glyphs, glyph);
        }
        setter->x += scale * positions[i].x_advance;
    }
}

/* Sets a line's runs in the order in which they are seen, from x = 0. */
static bool set_line(struct typesetter *setter, const uint32_t *line, int length)
{
    setter->x = 0;
    if (length == 0)
        return true;
    assert(length <= MAX_TEXT_BYTES);
    FriBidiStrIndex order[MAX_TEXT_BYTES];
    FriBidiLevel levels[MAX_TEXT_BYTES];
    FriBidiParType direction = FRIBIDI_PAR_ON;
    if (!fribidi_log2vis(line, length, &direction, NULL, NULL, order, levels))
        return false;

    for (int start = 0, end = 1; start < length; start = end++) {
        const FriBidiLevel level = levels[order[start]];
        const bool backwards = FRIBIDI_LEVEL_IS_RTL(level);
        while (end < length && levels[order[end]] == level)
            end++;
        int first = order[start];
        for (int i = start; i < end; i++)
            first = min_int(first, order[i]);
        set_run(setter, line, length, first, end - start, backwards);
    }
    return true;
}

/* Leaves each line aligned about x = 0. A line ends in LF, CR or both. */
static bool set_lines(struct typesetter *setter, uint32_t *text, double alignment,
                      struct text_layout *layout)
{
    hb_font_extents_t extents;
    hb_font_get_h_extents(setter->shaper, &extents);
    const double ascent = ceil(setter->scale * extents.ascender);
    const double descent = ceil(-setter->scale * extents.descender);

    const double spacing = ascent + descent + round(setter->scale * extents.line_gap);

    for (int line = 0;; line++) {
        setter->y = ascent + line * spacing;
        int length = 0;
        for (; text[length] && text[length] != '\n' && text[length] != '\r'; length++)
            text[length] = text[length] == '\t' ? ' ' : text[length];
        const unsigned first = setter->glyphs->len;
        if (!set_line(setter, text, length))
            return false;
        for (unsigned i = first; i < setter->glyphs->len; i++)
            g_array_index(setter->glyphs, struct glyph, i).x -= alignment * setter->x;
        layout->width = max_int(layout->width, (int)ceil(setter->x));
        layout->height = (int)(setter->y + descent);

        text += length;
        if (*text)
            text += text[0] == '\r' && text[1] == '\n' ? 2 : 1;
        if (!*text)
            return true;
    }
}

/* The pixels that a glyph can touch. */
static struct box glyph_box(const struct glyph *glyph)
{
    return (struct box){
        (int)floor(glyph->x + glyph->left) - 1, (int)floor(glyph->y + glyph->top) - 1,
        (int)ceil(glyph->x + glyph->right) + 1, (int)ceil(glyph->y + glyph->bottom) + 1};
}

/* Moves the glyphs into the box, and measures their ink. */
static void finish_layout(struct text_layout *layout, double alignment)
{
    struct box ink = {INT_MAX, INT_MAX, INT_MIN, INT_MIN};
    for (int i = 0; i < layout->glyph_count; i++) {
        layout->glyphs[i].x += alignment * layout->width;
        const struct box box = glyph_box(&layout->glyphs[i]);
        ink = (struct box){min_int(ink.left, box.left), min_int(ink.top, box.top),
                           max_int(ink.right, box.right), max_int(ink.bottom, box.bottom)};
    }
    if (layout->glyph_count == 0)
        return;
    layout->ink_left = ink.left;
    layout->ink_top = ink.top;
    layout->ink_width = ink.right - ink.left;
    layout->ink_height = ink.bottom - ink.top;
}

bool font_lay_out(const struct font *font, const char *text, double size, double alignment,
                  struct pool *pool, struct text_layout *layout, struct error *error)
{
    g_autofree gunichar *characters = g_utf8_to_ucs4_fast(text, -1, NULL);
    g_autoptr(GArray) glyphs = g_array_new(false, false, sizeof(struct glyph));
    struct typesetter setter = {.shaper = font->shaper,
                                .buffer = hb_buffer_create(),
                                .glyphs = glyphs,
                                .scale = size / hb_face_get_upem(hb_font_get_face(font->shaper))};
    *layout = (struct text_layout){.size = size};
    const bool set = set_lines(&setter, characters, alignment, layout) &&
                     hb_buffer_allocation_successful(setter.buffer);
    hb_buffer_destroy(setter.buffer);
    if (!set)
        return error_no_memory(error);

    layout->missing = setter.missing;
    layout->glyph_count = (int)glyphs->len;
    layout->glyphs = pool_copy(pool, glyphs->data, glyphs->len * sizeof(struct glyph), error);
    if (!layout->glyphs)
        return false;
    finish_layout(layout, alignment);
    return true;
}

static bool glyph_shows(const struct glyph *glyph, struct shape shape, int left, int top)
{
    const struct box box = glyph_box(glyph);
    return left + box.right > 0 && left + box.left < shape.width && top + box.bottom > 0 &&
           top + box.top < shape.height;
}

uint64_t font_work(const struct text_layout *layout, struct shape shape, int left, int top)
{
    uint64_t pixels = 0;
    for (int i = 0; i < layout->glyph_count; i++) {
        const struct box box = glyph_box(&layout->glyphs[i]);
        if (glyph_shows(&layout->glyphs[i], shape, left, top))
            pixels += (uint64_t)(box.right - box.left) * (uint64_t)(box.bottom - box.top);
    }
    return pixels;
}

/* Where a glyph is drawn: the image, and the pixel of it at whose top left the origin lies. */
struct pen {
    struct image image;
    int x, y;
};

/* Takes the runs of equal coverage in one of a glyph's rows, which FreeType counts upwards. */
static void add_coverage(int row, int count, const FT_Span *spans, void *user)
{
    const struct pen *pen = user;
    const size_t channels = (size_t)pen->image.channels;
    uint8_t *alphas = image_row(pen->image, pen->y - 1 - row) + channels - 1;
    for (const FT_Span *span = spans; span < spans + count; span++) {
        uint8_t *alpha = alphas + (size_t)(pen->x + span->x) * channels;
        for (int i = 0; i < span->len; i++, alpha += channels)
            *alpha = clamp_byte(*alpha + span->coverage);
    }
}

/* Draws straight into the image, since a large glyph's own bitmap would take megabytes. */
static FT_Error draw_glyph(FT_Face face, const struct glyph *glyph, struct image image, int left,
                           int top)
{
    const double x = floor(glyph->x), y = floor(glyph->y);
    FT_Vector fraction = {lround(64 * (glyph->x - x)), -lround(64 * (glyph->y - y))};
    FT_Set_Transform(face, NULL, &fraction);
    const FT_Error failure =
        FT_Load_Glyph(face, glyph->index, FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP);
    if (failure)
        return failure;

    struct pen pen = {image, left + (int)x, top + (int)y};
    FT_BBox ink;
    FT_Outline_Get_CBox(&face->glyph->outline, &ink);
    FT_Raster_Params raster = {
        .flags = FT_RASTER_FLAG_AA | FT_RASTER_FLAG_DIRECT | FT_RASTER_FLAG_CLIP,
        .gray_spans = add_coverage,
        .user = &pen,
        .clip_box = {MAX(ink.xMin / 64 - 1, -pen.x), MAX(ink.yMin / 64 - 1, pen.y - image.height),
                     MIN(ink.xMax / 64 + 1, image.width - pen.x), MIN(ink.yMax / 64 + 1, pen.y)}};
    return FT_Outline_Render(face->glyph->library, &face->glyph->outline, &raster);
}

bool font_draw(struct font *font, const struct text_layout *layout, struct image image, int left,
               int top, struct error *error)
{
    FT_Face face = take_face(font);
    if (!face)
        return error_no_memory(error);
    /* Scales are stated outright: FreeType would round a TrueType font's size to whole pixels. */
    FT_Size_RequestRec request = {.type = FT_SIZE_REQUEST_TYPE_SCALES};
    request.width = request.height = lround(layout->size * 64 * 65536 / face->units_per_EM);
    FT_Error failure = FT_Request_Size(face, &request);
    for (int i = 0; i < layout->glyph_count && !failure; i++) {
        if (glyph_shows(&layout->glyphs[i], image_shape(image), left, top))
            failure = draw_glyph(face, &layout->glyphs[i], image, left, top);
    }
    return_face(font, face);
    return !failure ||
           error_set(error, ERROR_INTERNAL, "FreeType failed to draw, with error %d", failure);
}
