/* SVG, by librsvg. A document that has no address of its own can refer only to data: URLs. */
#include <librsvg/rsvg.h>
#include <pango/pangocairo.h>

#include "codec/document/document.h"
#include "codec/svg/root.h"

#define CSS_DPI 96.0

const char *const document_font_data = NULL;

static bool complain(const struct reading *reading, const GError *failure)
{
    g_autofree char *cause = g_strdup(failure ? failure->message : "librsvg cannot draw it");
    return reading_damaged(reading, g_strchomp(cause));
}

/* NULL on failure. It is never freed: that takes time, and the process is about to end. */
static RsvgHandle *parse(const struct reading *reading, struct bytes text)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GInputStream) stream =
        g_memory_input_stream_new_from_data(text.data, (gssize)text.size, NULL);
    /* Otherwise libxml2 refuses an embedded photo of over 10 MB. The daemon limits the memory. */
    RsvgHandle *svg =
        rsvg_handle_new_from_stream_sync(stream, NULL, RSVG_HANDLE_FLAG_UNLIMITED, NULL, &failure);
    if (svg)
        rsvg_handle_set_dpi(svg, CSS_DPI);
    else
        complain(reading, failure);
    return svg;
}

/* The document without any element but its root, or all of it where the tag cannot be cut out. */
static struct bytes root_alone(const struct reading *reading)
{
    uint8_t room[SVG_OPENING_BYTES];
    const struct bytes text = svg_opening(reading->file, room), root = svg_root(text);
    const size_t end = svg_tag_end(root);
    if (end == root.size || root.data[end - 1] == '/' || svg_is_utf16(reading->file))
        return reading->file;
    const size_t size = (size_t)(root.data - text.data) + end;
    GByteArray *alone = g_byte_array_append(g_byte_array_new(), text.data, (guint)size);
    g_byte_array_append(alone, (const guint8 *)"/>", 2);
    return (struct bytes){alone->data, alone->len};
}

/* 0 for a share of a window, which there is none of. */
static double length_in_pixels(RsvgLength length)
{
    const double font_size = 12; /* librsvg's default. */
    const double pixels[] = {[RSVG_UNIT_PX] = 1,
                             [RSVG_UNIT_EM] = font_size,
                             [RSVG_UNIT_EX] = font_size / 2,
                             [RSVG_UNIT_IN] = CSS_DPI,
                             [RSVG_UNIT_CM] = CSS_DPI / 2.54,
                             [RSVG_UNIT_MM] = CSS_DPI / 25.4,
                             [RSVG_UNIT_PT] = CSS_DPI / 72,
                             [RSVG_UNIT_PC] = CSS_DPI / 6};
    return length.unit < COUNT_OF(pixels) ? length.length * pixels[length.unit] : 0;
}

/* The viewBox makes up for a side that is not stated. Returns false if a side stays unknown. */
static bool stated_size(RsvgHandle *svg, struct exact_size *size)
{
    RsvgLength width, height;
    RsvgRectangle box;
    gboolean has_box;
    rsvg_handle_get_intrinsic_dimensions(svg, NULL, &width, NULL, &height, &has_box, &box);
    *size = (struct exact_size){length_in_pixels(width), length_in_pixels(height)};
    if (has_box && box.width > 0 && box.height > 0) {
        if (size->width == 0)
            size->width = size->height > 0 ? size->height * box.width / box.height : box.width;
        if (size->height == 0)
            size->height = size->width * box.height / box.width;
    }
    return size->width > 0 && size->height > 0;
}

/* A drawing without a size reaches as far as its ink, in the window that browsers would give it. */
static bool measure_ink(const struct reading *reading, struct exact_size *size)
{
    RsvgHandle *svg = parse(reading, reading->file);
    const RsvgRectangle window = {0, 0, size->width ?: 300, size->height ?: 150};
    RsvgRectangle ink = {0};
    if (!svg)
        return false;
    rsvg_handle_get_geometry_for_layer(svg, NULL, &window, &ink, NULL, NULL);
    size->width = size->width ?: ink.width > 0 ? ink.x + ink.width : window.width;
    size->height = size->height ?: ink.height > 0 ? ink.y + ink.height : window.height;
    return true;
}

/* Found once, since this process serves one upload. */
static struct exact_size own_size;

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "librsvg");
    if (own_size.width == 0) {
        RsvgHandle *root = parse(reading, root_alone(reading));
        if (!root || (!stated_size(root, &own_size) && !measure_ink(reading, &own_size)))
            return false;
    }
    return document_add_page(reading, header, own_size, CSS_DPI, 4);
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)header, (void)reduction;
    RsvgHandle *svg = parse(reading, reading->file);
    if (!svg)
        return false;
    g_autoptr(GError) failure = NULL;
    const RsvgRectangle window = {0, 0, own_size.width, own_size.height};
    cairo_t *cairo = document_start(pages[0], own_size);
    const bool drawn =
        rsvg_handle_render_document(svg, cairo, &window, &failure) || complain(reading, failure);
    return document_finish(reading, cairo, pages[0]) && drawn;
}

const struct reader svg_reader = {probe, decode};

/* gdk-pixbuf reads embedded images, and has some of its readers in modules. */
static void load_image_readers(void)
{
    static const char *const types[] = {"png", "jpeg", "gif", "bmp", "svg"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new_with_type(types[i], NULL);
        if (loader)
            gdk_pixbuf_loader_close(loader, NULL);
    }
    g_free(g_content_type_guess(NULL, (const guchar *)"GIF89a", 6, NULL));
}

/* The sample has no filter, for which librsvg would start threads that stay. */
void document_warm_up(void)
{
    g_setenv("GIO_USE_VFS", "local", TRUE);
    g_setenv("RAYON_NUM_THREADS", "1", TRUE);
    load_image_readers();
    const struct reading reading = {
        .format = &svg_format,
        .file = LITERAL("<svg xmlns='http://www.w3.org/2000/svg' width='16' height='16'>"
                        "<style>a{fill:red}</style><circle r='9' stroke='red' opacity='.5'/>"
                        "<text y='9' font-family='sans-serif'>a</text><text y='9'>a</text></svg>"),
        .error = &(struct error){0}};
    uint32_t pixels[16 * 16] = {0};
    const struct image page = image_at((uint8_t *)pixels, (struct shape){16, 16, 4});
    own_size = (struct exact_size){16, 16};
    decode(&reading, NULL, NO_REDUCTION, &page);
    own_size = (struct exact_size){0};
    /* From this version on, a font map has a thread for as long as it lives. */
    if (pango_version() >= PANGO_VERSION_ENCODE(1, 52, 0))
        pango_cairo_font_map_set_default(NULL);
}
