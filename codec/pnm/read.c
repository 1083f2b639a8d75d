/* PBM, PGM, PPM and PAM. stb_image reads neither text, bitmaps nor 16 bits rightly. */
#include <glib.h>

#include "codec/reader.h"

#define BAD_HEADER "its header is cut off or invalid"

struct pnm {
    const uint8_t *next, *end;
    bool text, bitmap;
    bool wide; /* The page is. */
    int channels;
    uint32_t width, height, maximum;
};

static void skip_comment(struct pnm *pnm)
{
    if (pnm->next < pnm->end && *pnm->next == '#')
        while (pnm->next < pnm->end && *pnm->next != '\n' && *pnm->next != '\r')
            pnm->next++;
}

static bool read_number(struct pnm *pnm, int most_digits, uint32_t *number)
{
    for (skip_comment(pnm); pnm->next < pnm->end && g_ascii_isspace(*pnm->next); skip_comment(pnm))
        pnm->next++;
    uint64_t value = 0;
    int digits = 0;
    for (; digits < most_digits && pnm->next < pnm->end && g_ascii_isdigit(*pnm->next); digits++)
        value = min_size(10 * value + (*pnm->next++ - '0'), UINT32_MAX);
    *number = (uint32_t)value;
    return digits > 0;
}

static size_t binary_row_size(const struct pnm *pnm)
{
    if (pnm->bitmap)
        return align_up(pnm->width, 8) / 8;
    return (size_t)pnm->width * (size_t)pnm->channels * (pnm->maximum > 255 ? 2 : 1);
}

static bool take_word(struct pnm *pnm, const char *word)
{
    const struct bytes rest = {pnm->next, (size_t)(pnm->end - pnm->next)};
    const bool found = bytes_match(rest, 0, (struct bytes){(const uint8_t *)word, strlen(word)});
    pnm->next += found ? strlen(word) : 0;
    return found;
}

/* PAM names its fields. The depth alone tells the channels, so TUPLTYPE is skipped. */
static bool read_named_fields(struct pnm *pnm)
{
    static const char *const names[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    uint32_t depth = 0, *const fields[] = {&pnm->width, &pnm->height, &depth, &pnm->maximum};
    while (!take_word(pnm, "ENDHDR")) {
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (take_word(pnm, names[i]))
                read_number(pnm, INT_MAX, fields[i]);
        const uint8_t *line_end = memchr(pnm->next, '\n', (size_t)(pnm->end - pnm->next));
        if (!line_end)
            return false;
        pnm->next = line_end + 1;
    }
    pnm->channels = (int)MIN(depth, 5);
    return depth >= 1 && depth <= 4;
}

static bool read_fields(struct pnm *pnm, int kind)
{
    if (kind == 7)
        return read_named_fields(pnm);
    pnm->text = kind <= 3;
    pnm->bitmap = kind % 3 == 1;
    pnm->channels = kind % 3 == 0 ? 3 : 1;
    return read_number(pnm, INT_MAX, &pnm->width) && read_number(pnm, INT_MAX, &pnm->height) &&
           (pnm->bitmap || read_number(pnm, INT_MAX, &pnm->maximum));
}

static bool parse(struct bytes file, struct pnm *pnm)
{
    *pnm = (struct pnm){.next = file.data + 2, .end = file.data + file.size, .maximum = 1};
    if (!read_fields(pnm, file.data[1] - '0'))
        return false;
    skip_comment(pnm);
    /* One byte of white space follows, or CR and LF where the file's size says so. */
    const size_t left = (size_t)(pnm->end - pnm->next);
    const bool crlf = left == 2 + binary_row_size(pnm) * pnm->height && left >= 2 &&
                      memcmp(pnm->next, "\r\n", 2) == 0;
    pnm->next += min_size(left, 1 + crlf);
    return pnm->maximum >= 1 && pnm->maximum <= UINT16_MAX;
}

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "rasterd");
    struct pnm pnm;
    if (!parse(reading->file, &pnm))
        return reading_damaged(reading, BAD_HEADER);
    header->depth = (int)g_bit_storage(pnm.maximum);
    const unsigned flags = PAGE_LOSSLESS | page_depth_flags(reading, header->depth, false);
    return header_add_page(reading, header, page_of(pnm.width, pnm.height, pnm.channels, flags));
}

/* Samples that are text, or of an unusual range, are scaled one by one. */
static bool scale_row(struct pnm *pnm, const uint8_t *binary, uint8_t *row, size_t count)
{
    const uint32_t maximum = pnm->maximum;
    for (size_t i = 0; i < count; i++) {
        uint32_t sample;
        if (binary)
            sample = maximum > 255 ? load_be16(binary + 2 * i) : binary[i];
        else if (!read_number(pnm, pnm->bitmap ? 1 : INT_MAX, &sample))
            return false;
        sample = pnm->bitmap ? !sample : MIN(sample, maximum);
        if (pnm->wide)
            ((uint16_t *)row)[i] = (uint16_t)((sample * UINT16_MAX + maximum / 2) / maximum);
        else
            row[i] = (uint8_t)((sample * UINT8_MAX + maximum / 2) / maximum);
    }
    return true;
}

static bool read_row(struct pnm *pnm, const struct lookup *bits, uint8_t *row)
{
    const uint8_t *binary = pnm->next;
    const size_t count = (size_t)pnm->width * (size_t)pnm->channels;
    if (pnm->text)
        return scale_row(pnm, NULL, row, count);
    if ((size_t)(pnm->end - binary) < binary_row_size(pnm))
        return false;
    pnm->next += binary_row_size(pnm);
    if (pnm->bitmap)
        row_look_up(bits, row, binary, (int)pnm->width);
    else if (pnm->maximum == UINT8_MAX)
        memcpy(row, binary, count);
    else if (pnm->maximum == UINT16_MAX && pnm->wide)
        row_from_big_endian((uint16_t *)row, binary, count);
    else if (pnm->maximum == UINT16_MAX)
        row_round(row, binary, count, true);
    else
        scale_row(pnm, binary, row, count);
    return true;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)reduction;
    struct pnm pnm;
    if (!parse(reading->file, &pnm))
        return reading_damaged(reading, BAD_HEADER);
    pnm.wide = header->pages[0].flags & PAGE_WIDE;
    struct lookup bits;
    if (pnm.bitmap)
        lookup_init(&bits, (struct rgba[]){{255, 255, 255, 255}, {0, 0, 0, 255}}, 1, 1);
    for (int y = 0; y < pages[0].height; y++)
        if (!read_row(&pnm, &bits, image_row(pages[0], y)))
            return reading_incomplete(reading, "samples are missing");
    return true;
}

const struct reader pnm_reader = {probe, decode};
