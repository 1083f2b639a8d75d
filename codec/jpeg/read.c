/* Any JPEG, by libjpeg-turbo. */
#include "codec/jpeg/header.h"
#include "codec/jpeg/library_reduce.h"
#include "codec/jpeg/markers.h"
#include "codec/jpeg/tags.h"

enum {
    MAX_SCANS = 100 /* Encoders write about ten scans, and each costs a pass over the image. */
};

struct decompressor {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_failure failure;
    struct jpeg_progress_mgr progress;
    const struct reading *reading;
    bool ended; /* The file ran out before its end marker. */
    bool incomplete;
    bool lossless;
    struct jpeg_tags tags;
};

static void note_incomplete(struct decompressor *decoder, const char *cause)
{
    decoder->incomplete = true;
    if (!reading_incomplete(decoder->reading, decoder->ended ? "it ends early" : cause))
        jpeg_give_up(&decoder->failure);
}

/* libjpeg only warns of missing data. Its other warnings are of quirks that harm no pixel. */
static void on_message(j_common_ptr common, int level)
{
    struct decompressor *decoder = (struct decompressor *)common;
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const int code = common->err->msg_code;
    /* Only this trace tells which kind of frame the file has. */
    if (code == JTRC_SOF)
        decoder->lossless = common->err->msg_parm.i[0] == LOSSLESS_FRAME;
    if (level >= 0 || decoder->incomplete)
        return;
    if (code == JWRN_JPEG_EOF) {
        decoder->ended = true;
        /* An arithmetic decoder reads on past the end without complaint. */
        if (jpeg->arith_code && jpeg->input_iMCU_row + 1 < jpeg->total_iMCU_rows)
            note_incomplete(decoder, "");
    } else if (code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC || code == JWRN_HUFF_BAD_CODE ||
               code == JWRN_ARITH_BAD_CODE) {
        note_incomplete(decoder, "its coded data is wrong");
    }
}

static void on_progress(j_common_ptr common)
{
    struct decompressor *decoder = (struct decompressor *)common;
    if (decoder->jpeg.input_scan_number > MAX_SCANS) {
        error_set(decoder->reading->error, ERROR_TOO_EXPENSIVE,
                  "the jpeg file has more than %d scans", MAX_SCANS);
        jpeg_give_up(&decoder->failure);
    }
}

/* Notes where an application segment lies in the file, where libjpeg would copy it. */
static boolean on_segment(j_decompress_ptr jpeg)
{
    struct decompressor *decoder = (struct decompressor *)jpeg;
    const struct bytes rest = {jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer};
    const size_t length = rest.size < 2 ? 2 : max_size(load_be16(rest.data), 2);
    const struct bytes segment = bytes_slice(rest, 2, length - 2);
    jpeg->src->skip_input_data(jpeg, (long)length);
    jpeg_tags_note(&decoder->tags, jpeg->unread_marker, segment);
    return TRUE;
}

static bool explain_failure(struct decompressor *decoder)
{
    const struct reading *reading = decoder->reading;
    const struct jpeg_error_mgr *manager = &decoder->failure.manager;
    if (decoder->failure.explained)
        return false;
    if (decoder->ended)
        return reading_damaged(reading, "it is cut off");
    if (manager->msg_code == JERR_OUT_OF_MEMORY)
        return error_no_memory(reading->error);
    if (manager->msg_code == JERR_BAD_PRECISION && manager->msg_parm.i[0] == 12)
        return reading_unsupported(reading, "12-bit samples");
    if (manager->msg_code == JERR_SOF_UNSUPPORTED)
        return reading_unsupported(reading, "lossless or hierarchical coding");
    if (manager->msg_code == JERR_CONVERSION_NOTIMPL && decoder->lossless)
        return reading_unsupported(reading, "lossless coding of YCbCr");
    if (manager->msg_code == JERR_EMPTY_IMAGE && decoder->jpeg.image_width > 0)
        return reading_unsupported(reading, "the height in a DNL marker");
    if (manager->msg_code == JERR_IMAGE_TOO_BIG)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the image is %ux%u, and the limit for a side of a jpeg is %ld",
                         decoder->jpeg.image_width, decoder->jpeg.image_height, JPEG_MAX_DIMENSION);
    char message[JMSG_LENGTH_MAX];
    manager->format_message((j_common_ptr)&decoder->jpeg, message);
    return reading_damaged(reading, message);
}

static void read_header(struct decompressor *decoder)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    jpeg->err = jpeg_catch_errors(&decoder->failure);
    jpeg->err->emit_message = on_message;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, decoder->reading->file.data, decoder->reading->file.size);
    /* libjpeg must read the JFIF and Adobe segments itself, to know what the components mean. */
    for (int marker = FIRST_APPLICATION; marker <= LAST_APPLICATION; marker++)
        if (marker != JFIF_APPLICATION && marker != ADOBE_APPLICATION)
            jpeg_set_marker_processor(jpeg, marker, on_segment);
    jpeg_set_marker_processor(jpeg, COMMENT, on_segment);
    jpeg_read_header(jpeg, TRUE);
    decoder->tags.density = jfif_density(jpeg->density_unit, jpeg->X_density, jpeg->Y_density);
}

static bool describe(struct decompressor *decoder, struct header *header)
{
    if (setjmp(decoder->failure.escape))
        return explain_failure(decoder);
    read_header(decoder);
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (decoder->ended)
        return explain_failure(decoder);
    if (jpeg->jpeg_color_space == JCS_UNKNOWN)
        return reading_unsupported(decoder->reading, "two, or more than four, components");

    const struct page page = page_of(
        jpeg->image_width, jpeg->image_height, min_int(jpeg->num_components, 3),
        (jpeg->num_components == 4 ? PAGE_CMYK : 0) | (jpeg->data_precision > 8 ? PAGE_WIDE : 0) |
            (decoder->lossless ? PAGE_LOSSLESS : 0));
    header->depth = jpeg->data_precision;
    /* libjpeg ignores the scale of a lossless file, and reduce.h is for 8 bits. */
    header->most = decoder->lossless || jpeg->data_precision != 8
                       ? NO_REDUCTION
                       : (struct reduction){.shrink = MAX_JPEG_SHRINK,
                                            .gray = jpeg->jpeg_color_space == JCS_YCbCr};
    /* A lossless file's "blocks" are single samples. */
    const size_t block_bytes = decoder->lossless ? sizeof(uint16_t) : sizeof(JBLOCK);
    if (jpeg_keeps_coefficients(jpeg))
        for (int i = 0; i < jpeg->num_components; i++)
            header->decoder_bytes += block_bytes * jpeg->comp_info[i].width_in_blocks *
                                     jpeg->comp_info[i].height_in_blocks;
    return header_add_page(decoder->reading, header, page) &&
           jpeg_tags_keep(&decoder->tags, decoder->reading, header);
}

static bool probe(const struct reading *reading, struct header *header)
{
    struct decompressor decoder = {.reading = reading};
    const bool ok = describe(&decoder, header);
    jpeg_destroy_decompress(&decoder.jpeg);
    header_name_decoder(header, JPEG_LIBRARY_NAME);
    return ok;
}

/* A file that is cut between two scans draws no warning but that of its missing end marker. */
static bool has_every_scan(const struct decompressor *decoder)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (decoder->lossless)
        return jpeg->input_scan_number * jpeg->comps_in_scan >= jpeg->num_components;
    for (int i = 0; i < jpeg->num_components; i++) {
        if (!jpeg->comp_info[i].quant_table)
            return false;
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
            if (jpeg->coef_bits[i][k] != 0)
                return false;
    }
    return true;
}

/* Adobe's programs store 255 for no ink, and everyone else has followed them. */
static void invert_inks(struct image image)
{
    for (int y = 0; y < image.height; y++) {
        uint8_t *row = image_row(image, y);
        for (int i = 0; i < image.width * image.channels; i++)
            row[i] = (uint8_t)~row[i];
    }
}

/* Before version 3, libjpeg-turbo refuses every precision but 8. */
static void read_rows(j_decompress_ptr jpeg, struct image image)
{
    JSAMPROW rows[JPEG_ROWS];
    const JDIMENSION count = jpeg_list_rows(image, jpeg->output_scanline, rows);
    if (jpeg->data_precision <= 8)
        jpeg_read_scanlines(jpeg, rows, count);
#if LIBJPEG_TURBO_VERSION_NUMBER >= 3000000
    else if (jpeg->data_precision <= 12)
        jpeg12_read_scanlines(jpeg, (J12SAMPARRAY)rows, count);
    else
        jpeg16_read_scanlines(jpeg, (J16SAMPARRAY)rows, count);
#endif
}

/* Stretches samples of `bits` over their whole byte or word. */
static void fill_range(struct image image, int bits)
{
    const uint32_t most = (1U << bits) - 1;
    const int bytes = image.width * image.channels;
    for (int y = 0; y < image.height; y++) {
        uint8_t *row = image_row(image, y);
        uint16_t *wide = (uint16_t *)row;
        for (int i = 0; bits < 8 && i < bytes; i++)
            row[i] = (uint8_t)(((row[i] & most) * UINT8_MAX + most / 2) / most);
        for (int i = 0; bits > 8 && i < bytes / 2; i++)
            wide[i] = (uint16_t)(((wide[i] & most) * UINT16_MAX + most / 2) / most);
    }
}

/* A library that chose another size would write past the image, or never reach its last row. */
static bool fits(const struct jpeg_decompress_struct *jpeg, struct image image)
{
    return (int)jpeg->output_width == image.width && (int)jpeg->output_height == image.height &&
           jpeg->output_components * divide_up(jpeg->data_precision, 8) == image.channels;
}

static bool read_pixels(struct decompressor *decoder, struct reduction reduction,
                        struct image image)
{
    if (setjmp(decoder->failure.escape))
        return explain_failure(decoder);
    read_header(decoder);
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    decoder->progress.progress_monitor = on_progress;
    jpeg->progress = &decoder->progress;
    jpeg->scale_denom = (unsigned)reduction.shrink;
    if (reduction.gray)
        jpeg->out_color_space = JCS_GRAYSCALE;

    jpeg_start_reduced(jpeg);
    if (decoder->ended && !has_every_scan(decoder))
        note_incomplete(decoder, "");
    if (!fits(jpeg, image))
        return reading_unsupported(decoder->reading, "a coding that libjpeg-turbo cannot scale");
    while (jpeg->output_scanline < jpeg->output_height)
        read_rows(jpeg, image);
    if (jpeg->data_precision % 8 != 0)
        fill_range(image, jpeg->data_precision);
    if (jpeg->out_color_space == JCS_CMYK)
        invert_inks(image);
    return true;
}

/*
 * The file up to its last table or scan header. Byte stuffing keeps coded data from looking like
 * one.
 */
static struct bytes without_last_segment(struct bytes file)
{
    static const uint8_t markers[] = {0xc4, 0xcc, 0xda, 0xdb, 0xdd};
    for (size_t at = file.size - 1; at-- > 0;)
        if (file.data[at] == 0xff && memchr(markers, file.data[at + 1], sizeof markers))
            return (struct bytes){file.data, at};
    return file;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)header;
    struct decompressor decoder = {.reading = reading};
    bool ok = read_pixels(&decoder, reduction, pages[0]);
    jpeg_destroy_decompress(&decoder.jpeg);
    if (ok || decoder.failure.explained || !decoder.ended)
        return ok;

    /* libjpeg gives up on a file that is cut inside a segment, though earlier scans are whole. */
    *reading->error = (struct error){0};
    struct reading shorter = *reading;
    shorter.file = without_last_segment(reading->file);
    decoder = (struct decompressor){.reading = &shorter};
    ok = reading_incomplete(reading, "it ends early") && read_pixels(&decoder, reduction, pages[0]);
    jpeg_destroy_decompress(&decoder.jpeg);
    return ok;
}

const struct reader jpeg_reader = {probe, decode};
