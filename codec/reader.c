#include "codec/reader.h"

#include <glib.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_DPI = 50000000 /* Micrographs have millions. PNG holds little more. */
};

static bool check_size(const struct reading *reading, struct shape shape, uint64_t earlier_pixels)
{
    const uint64_t limit = reading->options->max_pixels;
    if (shape.width <= 0 || shape.height <= 0)
        return reading_damaged(reading, "its width or height is zero");
    if (shape_pixels(shape) > limit)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the image is %dx%d, %" PRIu64 " pixels, and the limit is %" PRIu64
                         " (max_pixels)",
                         shape.width, shape.height, shape_pixels(shape), limit);
    if (shape_pixels(shape) + earlier_pixels > limit)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the frames, of %dx%d, have at least %" PRIu64
                         " pixels in all, and the limit is %" PRIu64
                         " (max_pixels); frames=first reads only one",
                         shape.width, shape.height, shape_pixels(shape) + earlier_pixels, limit);
    if (max_int(shape.width, shape.height) > MAX_STORED_SIDE)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the image is %dx%d, and the limit for a side is %d", shape.width,
                         shape.height, MAX_STORED_SIDE);
    return true;
}

void header_name_decoder(struct header *header, const char *name)
{
    snprintf(header->decoder, sizeof header->decoder, "%.*s", (int)sizeof header->decoder - 1,
             name);
    g_strcanon(header->decoder, G_CSET_a_2_z G_CSET_DIGITS "-_", '?');
}

bool header_wants_page(const struct reading *reading, const struct header *header)
{
    const struct decode_options *options = reading->options;
    return header->page_count == 0 ||
           (options->all_frames && (options->page == 0 || header->stored_pages < options->page));
}

bool header_add_page(const struct reading *reading, struct header *header, struct page page)
{
    const int count = header->page_count;
    const bool wanted = header_wants_page(reading, header);
    header->stored_pages++;
    if (!wanted)
        return true;
    if (count == MAX_PAGES)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the image has more than %d frames, which is the limit; frames=first "
                         "reads only one",
                         MAX_PAGES);
    if (!check_size(reading, page.frame.shape, header->pixels))
        return false;

    /* The list's capacity doubles whenever its count reaches a power of two. */
    const bool full = (count & (count - 1)) == 0;
    if (full) {
        struct page *pages =
            pool_alloc(reading->pool, sizeof page * (size_t)max_int(1, 2 * count), reading->error);
        if (!pages)
            return false;
        if (count > 0)
            memcpy(pages, header->pages, sizeof page * (size_t)count);
        header->pages = pages;
    }
    header->pages[header->page_count++] = page;
    header->pixels += shape_pixels(page.frame.shape);
    return true;
}

bool header_keep_tag(const struct reading *reading, const void *data, size_t size,
                     struct bytes *tag)
{
    if (!data || size == 0)
        return true;
    if (size > MAX_TAG_BYTES) {
        warnings_add(reading->warnings, "metadata or a profile of more than %d bytes was ignored",
                     MAX_TAG_BYTES);
        return true;
    }
    *tag = (struct bytes){pool_copy(reading->pool, data, size, reading->error), size};
    return tag->data != NULL;
}

struct page page_of(uint32_t width, uint32_t height, int channels, unsigned flags)
{
    const struct shape shape = {(int)min_size(width, INT_MAX), (int)min_size(height, INT_MAX),
                                channels};
    return (struct page){.frame.shape = shape, .flags = flags};
}

unsigned page_depth_flags(const struct reading *reading, int depth, bool converted)
{
    return depth > 8 && (converted || reading->options->keep_depth) ? PAGE_WIDE : 0;
}

struct shape page_storage(struct page page, struct reduction reduction)
{
    struct shape shape = shape_reduced(page.frame.shape, reduction);
    if (page.flags & PAGE_CMYK)
        shape.channels++;
    shape.channels *= (int)sample_bytes(page_sample(page));
    return shape;
}

/* Whole pixels to the metre cannot say 300 to the inch, so what comes that near is taken for it. */
static float dots_per_inch(double dots)
{
    return (float)(fabs(dots - round(dots)) < METERS_PER_INCH ? round(dots) : dots);
}

struct density density_of(double x, double y, double units_per_inch)
{
    x *= units_per_inch;
    y *= units_per_inch;
    if (!(x >= 1 && x <= MAX_DPI && y >= 1 && y <= MAX_DPI))
        return (struct density){0};
    return (struct density){dots_per_inch(x), dots_per_inch(y)};
}

int delay_from_fraction(uint64_t numerator, uint64_t denominator)
{
    const double ms = denominator ? 1000.0 * (double)numerator / (double)denominator : 0;
    return ms < MAX_DELAY_MS ? (int)(ms + 0.5) : MAX_DELAY_MS;
}

bool reading_damaged(const struct reading *reading, const char *cause)
{
    return error_set(reading->error, ERROR_DAMAGED_IMAGE, "the %s file is damaged: %s",
                     reading->format->name, cause);
}

bool reading_unsupported(const struct reading *reading, const char *feature)
{
    return error_set(reading->error, ERROR_UNSUPPORTED_FORMAT,
                     "%s files with %s are not supported; convert the file first",
                     reading->format->name, feature);
}

bool reading_incomplete(const struct reading *reading, const char *cause)
{
    const char *name = reading->format->name;
    if (!reading->options->partial)
        return error_set(reading->error, ERROR_DAMAGED_IMAGE,
                         "the %s file is cut off or corrupt (%s); send it again, or use "
                         "partial=true for what can be read",
                         name, cause);
    warnings_add(reading->warnings, "the %s file is cut off or corrupt; the result is partial",
                 name);
    return true;
}
