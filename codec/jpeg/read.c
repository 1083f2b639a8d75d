#include "codec/jpeg/avx2/avx2.h"
#include "codec/jpeg/library.h"
#include "codec/jpeg/progressive.h"
#include "codec/metadata/metadata.h"
#include "codec/reader.h"

enum {
    MAX_SCANS = 100, /* Encoders write about ten, and each costs a pass over the image. */
    MAX_ICC_PARTS = 255
};

struct decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_failure failure;
    struct jpeg_progress_mgr progress;
    const struct reading *reading;
    bool ended; /* The file ran out before its end marker. */
    bool incomplete;
    struct bytes exif, xmp;
    struct bytes icc_parts[MAX_ICC_PARTS];
    int icc_part_count;
};

static void note_incomplete(struct decoder *decoder, const char *cause)
{
    decoder->incomplete = true;
    if (!reading_incomplete(decoder->reading, decoder->ended ? "it ends early" : cause))
        jpeg_give_up(&decoder->failure);
}

/* libjpeg only warns of missing data. Its other warnings are of quirks that harm no pixel. */
static void on_message(j_common_ptr common, int level)
{
    struct decoder *decoder = (struct decoder *)common;
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const int code = common->err->msg_code;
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
    struct decoder *decoder = (struct decoder *)common;
    if (decoder->jpeg.input_scan_number > MAX_SCANS) {
        error_set(decoder->reading->error, ERROR_TOO_EXPENSIVE,
                  "the jpeg file has more than %d scans", MAX_SCANS);
        jpeg_give_up(&decoder->failure);
    }
    if (decoder->progress.pass_counter % 64 == 0 && !reading_in_time(decoder->reading))
        jpeg_give_up(&decoder->failure);
}

/* Notes where an APP1 or APP2 segment lies in the file, where libjpeg would copy it. */
static boolean on_segment(j_decompress_ptr jpeg)
{
    struct decoder *decoder = (struct decoder *)jpeg;
    const struct bytes rest = {jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer};
    const size_t length = rest.size < 2 ? 2 : max_size(load_be16(rest.data), 2);
    const struct bytes segment = bytes_slice(rest, 2, length - 2);
    jpeg->src->skip_input_data(jpeg, (long)length);

    if (!decoder->exif.data) /* The prefix's last byte is only padding, and not always zero. */
        decoder->exif = bytes_from(bytes_after(segment, LITERAL("Exif\0")), 1);
    if (!decoder->xmp.data)
        decoder->xmp = bytes_after(segment, LITERAL(XMP_PREFIX));
    const struct bytes icc = bytes_after(segment, LITERAL("ICC_PROFILE\0"));
    if (icc.size > 2 && icc.data[0] > 0) {
        decoder->icc_parts[icc.data[0] - 1] = bytes_from(icc, 2);
        decoder->icc_part_count = max_int(decoder->icc_part_count, icc.data[0]);
    }
    return TRUE;
}

static bool explain_failure(struct decoder *decoder)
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

static void read_header(struct decoder *decoder)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    jpeg->err = jpeg_catch_errors(&decoder->failure);
    jpeg->err->emit_message = on_message;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, decoder->reading->file.data, decoder->reading->file.size);
    jpeg_set_marker_processor(jpeg, JPEG_APP0 + 1, on_segment);
    jpeg_set_marker_processor(jpeg, JPEG_APP0 + 2, on_segment);
    jpeg_read_header(jpeg, TRUE);
}

static bool join_icc(const struct decoder *decoder, struct bytes *icc)
{
    *icc = decoder->icc_parts[0];
    if (decoder->icc_part_count <= 1)
        return true;
    size_t size = 0;
    for (int i = 0; i < decoder->icc_part_count; i++) {
        if (!decoder->icc_parts[i].data) {
            *icc = BROKEN_ICC;
            return true;
        }
        size += decoder->icc_parts[i].size;
    }
    uint8_t *next = pool_alloc_raw(decoder->reading->pool, size, decoder->reading->error);
    *icc = (struct bytes){next, size};
    for (int i = 0; next && i < decoder->icc_part_count; i++)
        next = mempcpy(next, decoder->icc_parts[i].data, decoder->icc_parts[i].size);
    return next != NULL;
}

static bool is_plain_component(const struct jpeg_decompress_struct *jpeg, int index)
{
    const jpeg_component_info *it = &jpeg->comp_info[index];
    const int most = jpeg->num_components == 1 ? MAX_SAMP_FACTOR : index == 0 ? 2 : 1;
    if (it->h_samp_factor > most || it->v_samp_factor > most ||
        it->quant_tbl_no >= NUM_QUANT_TBLS || !jpeg->quant_tbl_ptrs[it->quant_tbl_no])
        return false;
    return jpeg->progressive_mode ||
           (index < jpeg->comps_in_scan && jpeg->cur_comp_info[index] == it &&
            it->dc_tbl_no < NUM_HUFF_TBLS && it->ac_tbl_no < NUM_HUFF_TBLS &&
            jpeg->dc_huff_tbl_ptrs[it->dc_tbl_no] && jpeg->ac_huff_tbl_ptrs[it->ac_tbl_no]);
}

static bool is_plain(const struct jpeg_decompress_struct *jpeg)
{
    if (jpeg->arith_code ||
        (jpeg->jpeg_color_space != JCS_GRAYSCALE && jpeg->jpeg_color_space != JCS_YCbCr))
        return false;
    for (int i = 0; i < jpeg->num_components; i++)
        if (!is_plain_component(jpeg, i))
            return false;
    return true;
}

static bool describe_scan(const struct decoder *decoder, struct header *header)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    struct jpeg_scan *scan =
        pool_alloc(decoder->reading->pool, sizeof *scan, decoder->reading->error);
    if (!scan)
        return false;
    const bool gray = jpeg->num_components == 1; /* Its sampling factors mean nothing. */
    scan->shape = header->pages[0].frame.shape;
    scan->luma_across = gray ? 1 : jpeg->comp_info[0].h_samp_factor;
    scan->luma_down = gray ? 1 : jpeg->comp_info[0].v_samp_factor;
    scan->restart_interval = (int)jpeg->restart_interval;
    scan->progressive = jpeg->progressive_mode;
    scan->data = scan->progressive
                     ? decoder->reading->file
                     : (struct bytes){jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer};
    for (int i = 0; i < jpeg->num_components; i++) {
        const jpeg_component_info *it = &jpeg->comp_info[i];
        if (scan->progressive)
            memcpy(scan->components[i].quantizers, jpeg->quant_tbl_ptrs[it->quant_tbl_no]->quantval,
                   sizeof scan->components[i].quantizers);
        else
            jpeg_describe_component(it, jpeg->quant_tbl_ptrs, jpeg->dc_huff_tbl_ptrs,
                                    jpeg->ac_huff_tbl_ptrs, &scan->components[i]);
    }
    if (scan->progressive)
        header->decoder_bytes = max_size(header->decoder_bytes, progressive_scratch_bytes(scan));
    header->scan = scan;
    return true;
}

static bool describe(struct decoder *decoder, struct header *header)
{
    if (setjmp(decoder->failure.escape))
        return explain_failure(decoder);
    read_header(decoder);
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (decoder->ended)
        return explain_failure(decoder);
    if (jpeg->jpeg_color_space == JCS_UNKNOWN)
        return reading_unsupported(decoder->reading, "two, or more than four, components");

    const struct page page =
        page_of(jpeg->image_width, jpeg->image_height, min_int(jpeg->num_components, 3),
                jpeg->num_components == 4 ? PAGE_CMYK : 0);
    if (!header_add_page(decoder->reading, header, page) || !join_icc(decoder, &header->icc))
        return false;
    header->exif = decoder->exif;
    header->xmp = decoder->xmp;
    header->most = (struct reduction){.shrink = 8, .gray = jpeg->jpeg_color_space == JCS_YCbCr};
    if (jpeg_has_multiple_scans(jpeg))
        for (int i = 0; i < jpeg->num_components; i++)
            header->decoder_bytes += sizeof(JBLOCK) * jpeg->comp_info[i].width_in_blocks *
                                     jpeg->comp_info[i].height_in_blocks;
    return !is_plain(jpeg) || describe_scan(decoder, header);
}

static const char library_name[] = "libjpeg-turbo";

static bool has_own_decoder(const struct header *header)
{
    return header->scan && jpeg_avx2_takes(header->scan->shape);
}

static bool probe(const struct reading *reading, struct header *header)
{
    struct decoder decoder = {.reading = reading};
    const bool ok = describe(&decoder, header);
    jpeg_destroy_decompress(&decoder.jpeg);
    header_name_decoder(header, has_own_decoder(header) ? "rasterd" : library_name);
    return ok;
}

/* A file that is cut between two scans draws no warning but that of its missing end marker. */
static bool has_every_scan(const struct jpeg_decompress_struct *jpeg)
{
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
        for (int i = 0; i < image.width * 4; i++)
            row[i] = (uint8_t)~row[i];
    }
}

static bool read_pixels(struct decoder *decoder, struct reduction reduction, struct image image)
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

    jpeg_start_decompress(jpeg);
    if (decoder->ended && !has_every_scan(jpeg))
        note_incomplete(decoder, "");
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW rows[JPEG_ROWS];
        jpeg_read_scanlines(jpeg, rows, jpeg_list_rows(image, jpeg->output_scanline, rows));
    }
    if (jpeg->out_color_space == JCS_CMYK)
        invert_inks(image);
    return true;
}

/* Up to the last segment that may stand between scans. Coded data never looks like one. */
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
    if (has_own_decoder(header) &&
        jpeg_avx2_decode(header->scan, reduction.shrink, pages[0], reading->options->deadline))
        return true;
    if (!reading_in_time(reading))
        return false;
    if (reading->decoder)
        *reading->decoder = library_name;

    struct decoder decoder = {.reading = reading};
    bool ok = read_pixels(&decoder, reduction, pages[0]);
    jpeg_destroy_decompress(&decoder.jpeg);
    if (ok || decoder.failure.explained || !decoder.ended)
        return ok;

    /* libjpeg gives up on a file that is cut inside a segment, though earlier scans are whole. */
    *reading->error = (struct error){0};
    struct reading shorter = *reading;
    shorter.file = without_last_segment(reading->file);
    decoder = (struct decoder){.reading = &shorter};
    ok = reading_incomplete(reading, "it ends early") && read_pixels(&decoder, reduction, pages[0]);
    jpeg_destroy_decompress(&decoder.jpeg);
    return ok;
}

const struct reader jpeg_reader = {probe, decode};
