#include "codec/binary.h"
#include "codec/jpeg/avx2/avx2.h"
#include "codec/jpeg/library.h"
#include "codec/metadata/metadata.h"
#include "codec/writer.h"

enum {
    MAX_SEGMENT_BYTES = 65533,
    OUTPUT_STEP = 4096
};

struct encoder {
    struct jpeg_compress_struct jpeg;
    struct jpeg_failure failure;
    struct jpeg_destination_mgr destination;
    const struct writing *writing;
};

static void offer_room(j_compress_ptr jpeg)
{
    struct encoder *encoder = (struct encoder *)jpeg;
    struct buffer *out = encoder->writing->out;
    if (!buffer_reserve(out, OUTPUT_STEP, encoder->writing->error))
        jpeg_give_up(&encoder->failure);
    jpeg->dest->next_output_byte = out->data + out->size;
    jpeg->dest->free_in_buffer = out->capacity - out->size;
}

static boolean on_full(j_compress_ptr jpeg)
{
    struct buffer *out = ((struct encoder *)jpeg)->writing->out;
    out->size = out->capacity;
    offer_room(jpeg);
    return TRUE;
}

static void keep_output(j_compress_ptr jpeg)
{
    struct buffer *out = ((struct encoder *)jpeg)->writing->out;
    out->size = out->capacity - jpeg->dest->free_in_buffer;
}

static void write_segment(struct encoder *encoder, const char *name, struct bytes prefix,
                          struct bytes content)
{
    if (content.size == 0)
        return;
    if (prefix.size + content.size > MAX_SEGMENT_BYTES) {
        error_set(encoder->writing->error, ERROR_FORMAT_LIMIT,
                  "the %s is %zu bytes, and jpeg holds %zu; use metadata=strip, png or webp", name,
                  content.size, MAX_SEGMENT_BYTES - prefix.size);
        jpeg_give_up(&encoder->failure);
    }
    jpeg_write_m_header(&encoder->jpeg, JPEG_APP0 + 1, (unsigned)(prefix.size + content.size));
    for (size_t i = 0; i < prefix.size; i++)
        jpeg_write_m_byte(&encoder->jpeg, prefix.data[i]);
    for (size_t i = 0; i < content.size; i++)
        jpeg_write_m_byte(&encoder->jpeg, content.data[i]);
}

/* Our own encoders match the defaults: the slow integer DCT and the standard tables. */
static void start(struct encoder *encoder, struct shape shape)
{
    const struct encode_options *options = encoder->writing->options;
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
    jpeg_set_quality(jpeg, options->quality, TRUE);
    if (shape.channels == 3) {
        jpeg->comp_info[0].h_samp_factor = options->subsampling == SUBSAMPLING_444 ? 1 : 2;
        jpeg->comp_info[0].v_samp_factor = options->subsampling == SUBSAMPLING_420 ? 2 : 1;
    }
    if (options->progressive)
        jpeg_simple_progression(jpeg);

    jpeg_start_compress(jpeg, TRUE);
    write_segment(encoder, "EXIF", LITERAL(EXIF_PREFIX), encoder->writing->metadata.exif);
    write_segment(encoder, "XMP", LITERAL(XMP_PREFIX), encoder->writing->metadata.xmp);
}

static bool explain_failure(struct encoder *encoder)
{
    if (encoder->failure.explained)
        return false;
    char message[JMSG_LENGTH_MAX];
    encoder->failure.manager.format_message((j_common_ptr)&encoder->jpeg, message);
    return writing_failed(encoder->writing, message);
}

static bool write_image(struct encoder *encoder, struct image image)
{
    if (setjmp(encoder->failure.escape))
        return explain_failure(encoder);
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    start(encoder, image_shape(image));
    while (jpeg->next_scanline < jpeg->image_height) {
        JSAMPROW rows[JPEG_ROWS];
        jpeg_write_scanlines(jpeg, rows, jpeg_list_rows(image, jpeg->next_scanline, rows));
    }
    jpeg_finish_compress(jpeg);
    return true;
}

static bool write_headers(struct encoder *encoder, struct jpeg_scan *scan)
{
    if (setjmp(encoder->failure.escape))
        return explain_failure(encoder);
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    start(encoder, scan->shape);
    /* libjpeg holds the frame and scan headers back until it is first offered rows. */
    JSAMPROW none = NULL;
    jpeg_write_scanlines(jpeg, &none, 0);
    keep_output(jpeg);

    scan->luma_across = jpeg->comp_info[0].h_samp_factor;
    scan->luma_down = jpeg->comp_info[0].v_samp_factor;
    for (int i = 0; i < jpeg->num_components; i++)
        jpeg_describe_component(&jpeg->comp_info[i], jpeg->quant_tbl_ptrs, jpeg->dc_huff_tbl_ptrs,
                                jpeg->ac_huff_tbl_ptrs, &scan->components[i]);
    return true;
}

bool jpeg_begin_file(struct shape shape, const struct encode_options *options,
                     const struct metadata *metadata, struct buffer *out, struct jpeg_scan *scan,
                     struct error *error)
{
    const struct writing writing = {
        .options = options, .metadata = *metadata, .out = out, .error = error};
    struct encoder encoder = {.writing = &writing};
    *scan = (struct jpeg_scan){.shape = shape};
    const bool ok = write_headers(&encoder, scan);
    jpeg_destroy_compress(&encoder.jpeg);
    return ok;
}

bool jpeg_end_file(struct buffer *out, struct error *error)
{
    static const uint8_t end_of_image[] = {0xFF, JPEG_EOI};
    return buffer_append(out, end_of_image, sizeof end_of_image, error);
}

static bool write_with_own_encoder(const struct writing *writing, struct image image)
{
    *writing->encoder = "rasterd";
    struct jpeg_scan scan;
    return jpeg_begin_file(image_shape(image), writing->options, &writing->metadata, writing->out,
                           &scan, writing->error) &&
           jpeg_avx2_encode(&scan, image, writing->pool, writing->out, writing->error) &&
           jpeg_end_file(writing->out, writing->error);
}

bool write_jpeg(const struct writing *writing)
{
    const struct image image = writing->frames[0];
    if (!writing->options->progressive && jpeg_avx2_takes(image_shape(image)))
        return write_with_own_encoder(writing, image);
    struct encoder encoder = {.writing = writing};
    const bool ok = write_image(&encoder, image);
    jpeg_destroy_compress(&encoder.jpeg);
    return ok;
}
