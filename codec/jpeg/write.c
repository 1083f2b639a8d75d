#include <math.h>

#include "codec/binary.h"
#include "codec/encoding.h"
#include "codec/jpeg/adaptive_tables.h"
#include "codec/jpeg/avx2/avx2.h"
#include "codec/jpeg/header.h"
#include "codec/jpeg/library.h"
#include "codec/metadata/metadata.h"

enum {
    MAX_SEGMENT_BYTES = 65533,
    MAX_ICC_BYTES = 255 * (MAX_SEGMENT_BYTES - 14), /* Parts are numbered, after a prefix. */
    OUTPUT_STEP = 4096,
    /*
     * A narrower image leaves the batches half empty, and a smaller one is done sooner than the
     * tables are built.
     */
    MIN_AVX2_WIDTH = 128,
    MIN_AVX2_PIXELS = 40000
};

struct compressor {
    struct jpeg_compress_struct jpeg;
    struct jpeg_failure failure;
    struct jpeg_destination_mgr destination;
    const struct encoding *encoding;
};

static void offer_room(j_compress_ptr jpeg)
{
    struct compressor *encoder = (struct compressor *)jpeg;
    struct buffer *out = encoder->encoding->out;
    if (!buffer_reserve(out, OUTPUT_STEP, encoder->encoding->error))
        jpeg_give_up(&encoder->failure);
    jpeg->dest->next_output_byte = out->data + out->size;
    jpeg->dest->free_in_buffer = out->capacity - out->size;
}

static boolean on_full(j_compress_ptr jpeg)
{
    struct buffer *out = ((struct compressor *)jpeg)->encoding->out;
    out->size = out->capacity;
    offer_room(jpeg);
    return TRUE;
}

static void keep_output(j_compress_ptr jpeg)
{
    struct buffer *out = ((struct compressor *)jpeg)->encoding->out;
    out->size = out->capacity - jpeg->dest->free_in_buffer;
}

static void write_segment(struct compressor *encoder, int marker, const char *name,
                          struct bytes prefix, struct bytes content)
{
    if (content.size == 0)
        return;
    /* Photoshop's resources have an even size. */
    const size_t padding = marker == JPEG_APP0 + 13 ? content.size % 2 : 0;
    if (prefix.size + content.size + padding > MAX_SEGMENT_BYTES) {
        error_set(encoder->encoding->error, ERROR_FORMAT_LIMIT,
                  "the %s is %zu bytes, and jpeg holds %zu; use metadata=strip, png or webp", name,
                  content.size, MAX_SEGMENT_BYTES - prefix.size);
        jpeg_give_up(&encoder->failure);
    }
    jpeg_write_m_header(&encoder->jpeg, marker, (unsigned)(prefix.size + content.size + padding));
    for (size_t i = 0; i < prefix.size; i++)
        jpeg_write_m_byte(&encoder->jpeg, prefix.data[i]);
    for (size_t i = 0; i < content.size + padding; i++)
        jpeg_write_m_byte(&encoder->jpeg, i < content.size ? content.data[i] : 0);
}

static void write_iptc(struct compressor *encoder, struct bytes iptc)
{
    /* The resource's name is empty, and its size follows. */
    uint8_t prefix[] = PHOTOSHOP_PREFIX IPTC_RESOURCE "\0\0size";
    store_be32(prefix + sizeof prefix - 5, (uint32_t)iptc.size);
    write_segment(encoder, JPEG_APP0 + 13, "IPTC", LITERAL(prefix), iptc);
}

static void write_metadata(struct compressor *encoder)
{
    const struct metadata *kept = &encoder->encoding->metadata;
    write_segment(encoder, JPEG_APP0 + 1, "EXIF", LITERAL(EXIF_PREFIX), kept->exif);
    write_segment(encoder, JPEG_APP0 + 1, "XMP", LITERAL(XMP_PREFIX), kept->xmp);
    if (kept->icc.size > MAX_ICC_BYTES) {
        error_set(encoder->encoding->error, ERROR_FORMAT_LIMIT,
                  "the profile is %zu bytes, and jpeg holds %d; use profile=srgb", kept->icc.size,
                  MAX_ICC_BYTES);
        jpeg_give_up(&encoder->failure);
    }
    if (kept->icc.size > 0)
        jpeg_write_icc_profile(&encoder->jpeg, kept->icc.data, (unsigned)kept->icc.size);
    write_iptc(encoder, kept->iptc);
    write_segment(encoder, JPEG_COM, "comment", (struct bytes){0}, kept->comment);
}

static void set_density(j_compress_ptr jpeg, struct density density)
{
    if (density.x == 0)
        return;
    jpeg->density_unit = 1; /* The inch. */
    jpeg->X_density = (UINT16)lroundf(fminf(density.x, UINT16_MAX));
    jpeg->Y_density = (UINT16)lroundf(fminf(density.y, UINT16_MAX));
}

static void set_adaptive_steps(j_compress_ptr jpeg, const struct encode_options *options)
{
    for (int i = 0; i < min_int(jpeg->num_components, 2); i++) {
        unsigned steps[64];
        adaptive_steps(options, i, steps);
        jpeg_add_quant_table(jpeg, i, steps, 100, TRUE);
    }
}

struct jpeg_scan jpeg_sampling_for(const struct encoding *encoding)
{
    const struct shape shape = image_shape(encoding->frames[0]);
    const enum subsampling subsampling =
        shape.channels == 3 ? encoding->options.subsampling : SUBSAMPLING_444;
    return (struct jpeg_scan){.shape = shape,
                              .luma_across = subsampling == SUBSAMPLING_444 ? 1 : 2,
                              .luma_down = subsampling == SUBSAMPLING_420 ? 2 : 1};
}

/* Our own encoders match the defaults: the slow integer DCT and the standard tables. */
static void configure(struct compressor *encoder)
{
    const struct jpeg_scan sampling = jpeg_sampling_for(encoder->encoding);
    const struct shape shape = sampling.shape;
    const struct encode_options *options = &encoder->encoding->options;
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    jpeg->err = jpeg_catch_errors(&encoder->failure);
    jpeg_create_compress(jpeg);
    encoder->destination = (struct jpeg_destination_mgr){.init_destination = offer_room,
                                                         .empty_output_buffer = on_full,
                                                         .term_destination = keep_output};
    jpeg->dest = &encoder->destination;
    jpeg->image_width = (JDIMENSION)shape.width;
    jpeg->image_height = (JDIMENSION)shape.height;
    jpeg->input_components = shape.channels;
    jpeg->in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg->comp_info[0].h_samp_factor = sampling.luma_across;
    jpeg->comp_info[0].v_samp_factor = sampling.luma_down;
    if (options->effort == EFFORT_BEST)
        set_adaptive_steps(jpeg, options);
    else
        jpeg_set_quality(jpeg, options->quality, TRUE);
    set_density(jpeg, encoder->encoding->metadata.density);
}

static bool explain_failure(struct compressor *encoder)
{
    if (encoder->failure.explained)
        return false;
    char message[JMSG_LENGTH_MAX];
    encoder->failure.manager.format_message((j_common_ptr)&encoder->jpeg, message);
    return encoding_failed(encoder->encoding, message);
}

static void describe_huffman(const JHUFF_TBL *table, struct huffman_spec *spec)
{
    memcpy(spec->counts, table->bits + 1, sizeof spec->counts);
    memcpy(spec->symbols, table->huffval, sizeof spec->symbols);
}

static void describe_component(j_compress_ptr jpeg, const jpeg_component_info *info,
                               struct jpeg_component *component)
{
    memcpy(component->quantizers, jpeg->quant_tbl_ptrs[info->quant_tbl_no]->quantval,
           sizeof component->quantizers);
    describe_huffman(jpeg->dc_huff_tbl_ptrs[info->dc_tbl_no], &component->dc);
    describe_huffman(jpeg->ac_huff_tbl_ptrs[info->ac_tbl_no], &component->ac);
}

static void describe_scan(struct compressor *encoder, struct jpeg_scan *scan)
{
    j_compress_ptr jpeg = &encoder->jpeg;
    *scan = jpeg_sampling_for(encoder->encoding);
    for (int i = 0; i < jpeg->num_components; i++)
        describe_component(jpeg, &jpeg->comp_info[i], &scan->components[i]);
}

static void check_deadline(struct compressor *encoder)
{
    if (!deadline_allows(encoder->encoding->deadline, encoder->encoding->error))
        jpeg_give_up(&encoder->failure);
}

static void write_pixels(struct compressor *encoder, struct image image)
{
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    jpeg_start_compress(jpeg, TRUE);
    write_metadata(encoder);
    while (jpeg->next_scanline < jpeg->image_height) {
        check_deadline(encoder);
        JSAMPROW rows[JPEG_ROWS];
        jpeg_write_scanlines(jpeg, rows, jpeg_list_rows(image, jpeg->next_scanline, rows));
    }
    jpeg_finish_compress(jpeg);
}

VECTORIZED static void quantize_row(const struct adaptive_tables *tables, struct image image, int y,
                                    JBLOCKROW blocks)
{
    for (int x = 0; x < divide_up(image.width, 8 * tables->across); x++) {
        int16_t coefficients[64];
        adaptive_quantize(tables, image, x, y, coefficients);
        for (int row = 0; row < 8; row++)
            for (int column = 0; column < 8; column++)
                blocks[x][8 * row + column] = coefficients[zigzag(row, column)];
    }
}

/* We make the coefficients, and libjpeg codes them. */
static void write_adaptively(struct compressor *encoder, struct image image)
{
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    j_common_ptr common = (j_common_ptr)jpeg;
    struct jpeg_scan scan;
    describe_scan(encoder, &scan);
    const struct grid grid = grid_of(&scan);
    jvirt_barray_ptr arrays[3];
    for (int i = 0; i < image.channels; i++) {
        const int across = jpeg->comp_info[i].h_samp_factor,
                  down = jpeg->comp_info[i].v_samp_factor;
        arrays[i] = jpeg->mem->request_virt_barray(
            common, JPOOL_IMAGE, TRUE, (JDIMENSION)(grid.mcus_across * across),
            (JDIMENSION)(grid.mcus / grid.mcus_across * down), (JDIMENSION)down);
    }
#if JPEG_LIB_VERSION >= 70 /* As on Ubuntu. That interface takes the size from other fields. */
    jpeg_calc_jpeg_dimensions(jpeg);
#endif
    jpeg_write_coefficients(jpeg, arrays);
    write_metadata(encoder);

    for (int i = 0; i < image.channels; i++) {
        struct adaptive_tables tables;
        adaptive_tables_init(&tables, &scan, i, encoder->encoding->options.quality);
        for (JDIMENSION y = 0; y < jpeg->comp_info[i].height_in_blocks; y++) {
            check_deadline(encoder);
            quantize_row(&tables, image, (int)y,
                         *jpeg->mem->access_virt_barray(common, arrays[i], y, 1, TRUE));
        }
    }
    jpeg_finish_compress(jpeg);
}

static bool write_image(struct compressor *encoder)
{
    if (setjmp(encoder->failure.escape))
        return explain_failure(encoder);
    configure(encoder);
    const bool adapts = encoder->encoding->options.effort == EFFORT_BEST;
    encoder->jpeg.optimize_coding = adapts;
    if (encoder->encoding->options.progressive)
        jpeg_simple_progression(&encoder->jpeg);
    (adapts ? write_adaptively : write_pixels)(encoder, encoder->encoding->frames[0]);
    return true;
}

static bool write_headers(struct compressor *encoder, struct jpeg_scan *scan)
{
    if (setjmp(encoder->failure.escape))
        return explain_failure(encoder);
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    configure(encoder);
    jpeg_start_compress(jpeg, TRUE);
    write_metadata(encoder);
    /* libjpeg holds the frame and scan headers back until it is first offered rows. */
    JSAMPROW none = NULL;
    if (!jpeg_fits_tables(&encoder->encoding->options))
        jpeg_write_scanlines(jpeg, &none, 0);
    keep_output(jpeg);
    describe_scan(encoder, scan);
    return true;
}

bool jpeg_begin_file(const struct encoding *encoding, struct jpeg_scan *scan)
{
    struct compressor encoder = {.encoding = encoding};
    const bool ok = write_headers(&encoder, scan);
    jpeg_destroy_compress(&encoder.jpeg);
    return ok;
}

bool jpeg_end_file(struct buffer *out, struct error *error)
{
    static const uint8_t end_of_image[] = {0xFF, JPEG_EOI};
    return buffer_append(out, end_of_image, sizeof end_of_image, error);
}

/* The samples of all components, with the image padded to whole MCUs. */
static size_t coded_samples(const struct encoding *encoding)
{
    static const size_t halves[] = {
        [SUBSAMPLING_420] = 3, [SUBSAMPLING_422] = 4, [SUBSAMPLING_444] = 6};
    const struct image image = encoding->frames[0];
    const size_t luma = align_up((size_t)image.width, 16) * align_up((size_t)image.height, 16);
    return image.channels == 1 ? luma : luma / 2 * halves[encoding->options.subsampling];
}

size_t jpeg_scan_bytes(const struct encoding *encoding)
{
    const int quality = encoding->options.quality;
    const size_t bits = quality > 90 ? 18 : quality > 80 ? 10 : 8;
    return coded_samples(encoding) / 8 * bits;
}

static bool avx2_takes(const struct encoding *encoding, struct needs *needs)
{
    const struct shape shape = image_shape(encoding->frames[0]);
    if (jpeg_fits_tables(&encoding->options) || !jpeg_avx2_available() ||
        shape.width < MIN_AVX2_WIDTH || shape_pixels(shape) < MIN_AVX2_PIXELS)
        return false;
    needs->heap = jpeg_working_bytes(shape);
    needs->file = jpeg_scan_bytes(encoding);
    needs->ms = megapixels(shape_pixels(shape)) * JPEG_ENCODE_MS;
    return true;
}

static enum verdict avx2_encode(const struct encoding *encoding)
{
    struct jpeg_scan scan;
    return done_or_failed(jpeg_begin_file(encoding, &scan) && jpeg_avx2_encode(&scan, encoding) &&
                          jpeg_end_file(encoding->out, encoding->error));
}

const struct encoder jpeg_avx2_encoder = {
    .name = "rasterd", .takes = avx2_takes, .start = avx2_encode};

static bool library_takes(const struct encoding *encoding, struct needs *needs)
{
    const struct shape shape = image_shape(encoding->frames[0]);
    needs->heap = jpeg_working_bytes(shape);
    needs->file = jpeg_scan_bytes(encoding);
    needs->ms = megapixels(shape_pixels(shape)) * jpeg_library_ms(&encoding->options);
    if (jpeg_fits_tables(&encoding->options)) {
        needs->heap += coded_samples(encoding) * sizeof(JCOEF);
        needs->unstoppable_ms = megapixels(coded_samples(encoding)) * 25;
    }
    return true;
}

static enum verdict library_encode(const struct encoding *encoding)
{
    struct compressor encoder = {.encoding = encoding};
    const bool ok = write_image(&encoder);
    jpeg_destroy_compress(&encoder.jpeg);
    return done_or_failed(ok);
}

const struct encoder jpeg_library_encoder = {
    .name = JPEG_LIBRARY_NAME, .takes = library_takes, .start = library_encode};
