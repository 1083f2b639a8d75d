/* One page of a PDF, by poppler. Illustrator's files are PDFs too. */
#include <poppler.h>

#include "codec/document/document.h"

extern const struct format pdf_format;

#define POINTS_PER_INCH 72.0

/* Maps from codes to characters, which Chinese, Japanese and Korean fonts name and do not embed. */
const char *const document_font_data = "/usr/share/poppler";

/* Found once, since this process serves one upload. */
static struct {
    int page_count;
    struct exact_size size;
    PopplerPage *page;
    const uint8_t *file; /* Where `page` reads from. An order may bring the file elsewhere. */
} found;

/*
 * NULL on failure. A page beyond the last gives the last, and the daemon refuses it by the count.
 * Nothing is freed: that takes time, and the process ends with the request.
 */
static PopplerPage *open_page(const struct reading *reading)
{
    if (found.file == reading->file.data)
        return found.page;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_static(reading->file.data, reading->file.size);
    PopplerDocument *document = poppler_document_new_from_bytes(bytes, NULL, &failure);
    if (g_error_matches(failure, POPPLER_ERROR, POPPLER_ERROR_ENCRYPTED)) {
        error_set(reading->error, ERROR_UNSUPPORTED_FORMAT,
                  "the pdf file is locked with a password; send a copy without one");
        return NULL;
    }
    const int count = document ? poppler_document_get_n_pages(document) : 0;
    PopplerPage *page =
        count > 0
            ? poppler_document_get_page(document, clamp_int(reading->options->page, 1, count) - 1)
            : NULL;
    if (!page) {
        reading_damaged(reading, document ? "the page is missing" : "its structure cannot be read");
        return NULL;
    }
    found.page_count = count;
    found.page = page;
    found.file = reading->file.data;
    poppler_page_get_size(page, &found.size.width, &found.size.height);
    return page;
}

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "poppler");
    if ((found.page_count == 0 && !open_page(reading)) ||
        !document_add_page(reading, header, found.size, POINTS_PER_INCH, 3))
        return false;
    header->stored_pages = found.page_count;
    return true;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)header, (void)reduction;
    PopplerPage *page = open_page(reading);
    if (!page)
        return false;
    cairo_t *cairo = document_start(pages[0], found.size);
    poppler_page_render(page, cairo);
    return document_finish(reading, cairo, pages[0]);
}

const struct reader pdf_reader = {probe, decode};

void document_warm_up(void)
{
    const struct reading reading = {
        .format = &pdf_format,
        .file = LITERAL("%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
                        "2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n"
                        "3 0 obj<</Type/Page/MediaBox[0 0 16 16]/Contents 4 0 R/Resources<</Font"
                        "<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
                        "4 0 obj<</Length 19>>stream\nBT/F 9 Tf(a)Tj ET  \nendstream endobj\n"
                        "trailer<</Root 1 0 R>>\n"),
        .options = &(struct decode_options){0},
        .error = &(struct error){0}};
    uint32_t pixels[16 * 16];
    const struct image page = image_at((uint8_t *)pixels, (struct shape){16, 16, 3});
    decode(&reading, NULL, NO_REDUCTION, &page);
    found.page_count = 0;
}
