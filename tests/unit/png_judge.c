#include "tests/unit/png_judge.h"

#include "codec/png/chunks.h"
#include "gpu/codec/png/decode/decoding.h"
#include "gpu/codec/png/encode/encoding.h"
#include "tests/unit/png_on_host.h"

/* Last, as its macros have the names of our filters. */
#include <png.h>
#define ZLIB_CONST
#include <zlib.h>

/* Each array gets an allocation of its own, so that the sanitizer sees one byte too far. */
static void *dirty_memory(GPtrArray *owner, size_t size)
{
    void *memory = memset(g_malloc(size), 0xA5, size);
    g_ptr_array_add(owner, memory);
    return memory;
}

static int stored_samples(const struct png_recipe *recipe)
{
    if (recipe->color_type == PNG_PALETTE)
        return 1;
    return (recipe->color_type & PNG_RGB ? 3 : 1) + (recipe->color_type & PNG_GRAY_ALPHA ? 1 : 0);
}

size_t recipe_row_bytes(const struct png_recipe *recipe)
{
    return (size_t)recipe->width * (size_t)stored_samples(recipe);
}

static void add_chunk(struct buffer *file, const char *type, const uint8_t *content, size_t size)
{
    chunk_append(file, type, (struct bytes){0}, (struct bytes){content, size}, &(struct error){0});
}

static struct buffer make_file(const struct png_recipe *recipe, struct bytes stream)
{
    uint8_t ihdr[PNG_IHDR_BYTES] = {[8] = 8, [9] = (uint8_t)recipe->color_type};
    store_be32(ihdr, (uint32_t)recipe->width);
    store_be32(ihdr + 4, (uint32_t)recipe->height);
    uint8_t colors[3 * 200];
    for (size_t i = 0; i < sizeof colors; i++)
        colors[i] = (uint8_t)(i * 37);

    struct buffer file = {0};
    buffer_append(&file, PNG_SIGNATURE.data, PNG_SIGNATURE.size, &(struct error){0});
    add_chunk(&file, "IHDR", ihdr, sizeof ihdr);
    if (recipe->color_type == PNG_PALETTE)
        add_chunk(&file, "PLTE", colors, sizeof colors);
    if (recipe->transparent && recipe->color_type == PNG_PALETTE)
        add_chunk(&file, "tRNS", colors + 1, 100);
    else if (recipe->transparent && !channels_have_alpha(stored_samples(recipe)))
        add_chunk(&file, "tRNS", (const uint8_t[]){0, 10, 0, 11, 0, 12},
                  2 * (size_t)stored_samples(recipe));
    for (size_t i = 0; i < stream.size; i += recipe->chunk_size) {
        add_chunk(&file, "IDAT", stream.data + i, min_size(recipe->chunk_size, stream.size - i));
        if (i / recipe->chunk_size % 5 == 1)
            add_chunk(&file, "IDAT", NULL, 0);
    }
    add_chunk(&file, "IEND", NULL, 0);
    return file;
}

/* Returns the checksum of what the stream inflates to, up to its first flaw. */
static uint32_t inflate_all(z_stream *inflater, bool *sound)
{
    uint8_t bytes[4096];
    uLong checksum = adler32(0, NULL, 0);
    int status = inflateInit(inflater);
    while (status == Z_OK) {
        inflater->next_out = bytes;
        inflater->avail_out = sizeof bytes;
        status = inflate(inflater, Z_NO_FLUSH);
        checksum = adler32(checksum, bytes, (uInt)sizeof bytes - inflater->avail_out);
    }
    *sound = status == Z_STREAM_END && inflater->avail_in == 0;
    inflateEnd(inflater);
    return (uint32_t)checksum;
}

void mend_checksum(uint8_t *stream, size_t size)
{
    bool sound;
    if (size >= ADLER_BYTES)
        store_be32(stream + size - ADLER_BYTES,
                   inflate_all(&(z_stream){.next_in = stream, .avail_in = (uInt)size}, &sound));
}

static void on_read(png_structp png, png_bytep to, size_t size)
{
    if (bytes_take(png_get_io_ptr(png), to, size) < size)
        png_error(png, "it ends early");
}

static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static bool libpng_reads(struct bytes file, struct image expected)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, on_warning);
    png_infop info = png_create_info_struct(png);
    volatile bool same = false;
    if (!setjmp(png_jmpbuf(png))) {
        png_set_read_fn(png, &file, on_read);
        png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
        png_read_png(png, info, PNG_TRANSFORM_EXPAND, NULL);
        const size_t size = shape_row_bytes(image_shape(expected));
        same = png_get_rowbytes(png, info) == size;
        for (int y = 0; same && y < expected.height; y++)
            same = memcmp(png_get_rows(png, info)[y], image_row(expected, y), size) == 0;
    }
    png_destroy_read_struct(&png, &info, NULL);
    return same;
}

static bool decode(struct bytes file, struct image image, uint32_t most_effort, GPtrArray *owner)
{
    struct png_stream stream;
    if (!png_stream_find(file, image_shape(image), &stream))
        return false;
    struct png_decoding job;
    png_decoding_init(&job, file, &stream, image, NULL);
    const size_t tiles = (size_t)job.tiles;
    job.chunks =
        memcpy(dirty_memory(owner, stream.chunks.size), stream.chunks.data, stream.chunks.size);
    job.chunk_starts = dirty_memory(owner, chunk_starts_size(&job));
    job.stream = dirty_memory(owner, (tiles * TILE_WORDS + MARGIN_WORDS) * sizeof(uint32_t));
    job.findings = dirty_memory(owner, tiles * sizeof *job.findings);
    job.last_headers = dirty_memory(owner, tiles * sizeof *job.last_headers);
    job.surveys = dirty_memory(owner, tiles * sizeof *job.surveys);
    job.runs = dirty_memory(owner, tiles * MAX_TILE_RUNS * sizeof *job.runs);
    job.progress = dirty_memory(owner, sizeof *job.progress);
    job.cells = dirty_memory(owner, align_up(job.inflated_size, BATCH_CELLS) * sizeof *job.cells);
    job.filters = dirty_memory(owner, (size_t)image.height);
    job.planes.pixels = dirty_memory(owner, image_bytes(job.planes));
    job.most_effort = most_effort ?: job.most_effort;
    int declined = 0;
    job.declined = &declined;

    png_stream_list(&stream, job.chunk_starts);
    host_run_png_decoder(&job);
    return !declined;
}

enum png_finding judge_png_stream(const struct png_recipe *recipe, struct bytes stream)
{
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
    struct shape shape = {.width = recipe->width, .height = recipe->height};
    shape.channels = recipe->color_type == PNG_PALETTE ? 3 : stored_samples(recipe);
    shape.channels += recipe->transparent && !channels_have_alpha(shape.channels);
    const struct image image =
        image_at(dirty_memory(owner, shape_stride(shape) * (size_t)shape.height), shape);

    struct buffer file = make_file(recipe, stream);
    enum png_finding finding = PNG_DECLINED;
    if (decode((struct bytes){file.data, file.size}, image, recipe->most_effort, owner)) {
        z_stream inflater = {.next_in = stream.data, .avail_in = (uInt)stream.size};
        bool sound;
        inflate_all(&inflater, &sound);
        sound &= inflater.total_out == (1 + recipe_row_bytes(recipe)) * (size_t)recipe->height;
        finding = sound && libpng_reads((struct bytes){file.data, file.size}, image) ? PNG_EXACT
                                                                                     : PNG_WRONG;
    }
    buffer_free(&file);
    return finding;
}

static struct bytes encode(struct image image, GPtrArray *owner)
{
    struct png_encoding job;
    png_encoding_init(&job, image, NULL);
    const size_t padded = (size_t)job.strip_count * PNG_STRIP_BYTES;
    job.rows = dirty_memory(owner, padded + ROWS_MARGIN);
    for (int kind = 0; kind < HASH_KINDS; kind++)
        job.links[kind] = dirty_memory(owner, (size_t)job.size * sizeof(uint16_t));
    job.distances = dirty_memory(owner, padded * sizeof *job.distances);
    job.strips = dirty_memory(owner, (size_t)job.strip_count * sizeof *job.strips);
    job.blocks = dirty_memory(owner, (size_t)job.strip_count * sizeof *job.blocks);
    job.totals = dirty_memory(owner, sizeof *job.totals);
    job.stream = dirty_memory(owner, job.stream_capacity);
    job.near_size = job.stream_capacity;
    job.near = dirty_memory(owner, job.near_size);
    struct png_encoded encoded;
    job.encoded = &encoded;

    host_run_png_encoder(&job);
    store_be32(job.near + encoded.size, encoded.checksum);
    return (struct bytes){job.near, encoded.size + ADLER_BYTES};
}

size_t judge_png_encoder(struct image image)
{
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
    const struct bytes stream = encode(image, owner);
    const struct png_recipe recipe = {image.width, image.height, png_color_type_of(image.channels),
                                      .chunk_size = stream.size};
    bool sound;
    inflate_all(&(z_stream){.next_in = stream.data, .avail_in = (uInt)stream.size}, &sound);
    struct buffer file = make_file(&recipe, stream);
    sound = sound && libpng_reads((struct bytes){file.data, file.size}, image);
    buffer_free(&file);
    return sound ? stream.size : 0;
}
