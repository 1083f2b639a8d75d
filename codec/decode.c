/* Reading, as far as it is the same for every format. */
#include "codec/color/samples.h"
#include "codec/metadata/metadata.h"
#include "codec/sandbox/pool.h"
#include "codec/sniff.h"

static const struct reader *reader_for(enum format format)
{
    return format == FORMAT_JPEG  ? &jpeg_reader
           : format == FORMAT_PNG ? &png_reader
                                  : &confined_reader;
}

static bool check_accepted(const struct reading *reading)
{
    const char *name = formats[reading->format].name;
    if (!formats[reading->format].readable)
        return error_set(reading->error, ERROR_UNSUPPORTED_FORMAT,
                         "this server was built without the library that reads %s", name);
    if (!(reading->options->accepted_formats & 1U << reading->format))
        return error_set(reading->error, ERROR_UNSUPPORTED_FORMAT,
                         "this server does not accept %s (input_formats)", name);
    return true;
}

/* Whether the reader can write straight into the caller's frame. */
static bool is_plain(struct page page)
{
    return !(page.flags & (PAGE_WIDE | PAGE_CMYK));
}

static bool list_frames(const struct reading *reading, struct picture *picture)
{
    const struct header *header = picture->header;
    picture->frames = pool_alloc(
        reading->pool, sizeof *picture->frames * (size_t)header->page_count, reading->error);
    if (!picture->frames)
        return false;

    const int from_exif = exif_orientation(header->exif);
    picture->orientation = header->pages[0].frame.orientation ?: from_exif;
    picture->lossless = true;
    for (int i = 0; i < header->page_count; i++) {
        const struct page page = header->pages[i];
        picture->frames[i] = page.frame;
        picture->frames[i].orientation =
            reading->options->autorotate ? page.frame.orientation ?: from_exif : 1;
        picture->lossless &= (page.flags & PAGE_LOSSLESS) != 0;
        if (page.flags & (PAGE_WIDE | PAGE_ROUNDED))
            warnings_add(reading->warnings, "samples deeper than 8 bits were rounded to 8");
        if (!is_plain(page))
            picture->decoder_bytes += shape_bytes(page_storage(page, NO_REDUCTION));
    }
    return true;
}

/* The operations can convert curves and a matrix themselves, on either device, after shrinking. */
static bool can_hand_on(const struct profile *profile, const struct header *header)
{
    for (int i = 0; i < header->page_count; i++)
        if (!is_plain(header->pages[i]) || header->pages[i].frame.shape.channels < 3)
            return false;
    return profile->kind == PROFILE_MATRIX;
}

static bool adopt_profile(const struct reading *reading, const struct profile *profile,
                          struct picture *picture)
{
    const struct header *header = picture->header;
    if (profile->description[0]) {
        picture->profile = pool_copy(reading->pool, profile->description,
                                     strlen(profile->description), reading->error);
        if (!picture->profile)
            return false;
    }
    if (!reading->options->convert_profile || profile->kind == PROFILE_SRGB)
        return true;
    if (!profile_fits(profile, header->pages[0])) {
        warnings_add(reading->warnings,
                     profile->kind == PROFILE_BROKEN
                         ? BROKEN_PROFILE_WARNING
                         : "the colour profile is for another kind of image and was ignored");
        return true;
    }

    picture->most.gray = false; /* Luma would be that of the unconverted colours. */
    if (can_hand_on(profile, header)) {
        picture->space =
            pool_copy(reading->pool, &profile->space, sizeof profile->space, reading->error);
        return picture->space != NULL;
    }
    if (profile->kind == PROFILE_HDR)
        warnings_add(reading->warnings, "the HDR image was tone-mapped to sRGB");
    picture->converts_on_host = true;
    picture->scan = NULL;
    return true;
}

static bool describe_color(const struct reading *reading, struct picture *picture)
{
    struct profile *profile;
    if (!profile_acquire(picture->header, &profile, reading->error))
        return false;
    const bool ok = !profile || adopt_profile(reading, profile, picture);
    profile_release(profile);
    return ok;
}

static bool probe(struct reading *reading, struct picture *picture)
{
    if (!sniff_format(reading->file, &reading->format, reading->error) || !check_accepted(reading))
        return false;
    struct header *header = pool_alloc(reading->pool, sizeof *header, reading->error);
    if (!header || !reader_for(reading->format)->probe(reading, header))
        return false;

    *picture = (struct picture){
        .file = reading->file,
        .options = *reading->options,
        .format = reading->format,
        .decoder = header->decoder,
        .stored_frames = header->stored_pages,
        .frame_count = header->page_count,
        .plays = header->plays,
        .most = {max_int(header->most.shrink, 1), header->most.gray, header->most.rough},
        .decoder_bytes = header->decoder_bytes,
        .scan = header->scan,
        .header = header,
    };
    if (!list_frames(reading, picture) || !describe_color(reading, picture))
        return false;
    return !reading->options->keep_metadata ||
           (exif_for_output(header->exif, reading->pool, &picture->metadata.exif, reading->error) &&
            xmp_for_output(header->xmp, reading->pool, &picture->metadata.xmp, reading->error));
}

bool codec_probe(struct bytes file, const struct decode_options *options, struct pool *pool,
                 struct picture *picture, struct warnings *warnings, struct error *error)
{
    struct reading reading = {.format = FORMAT_COUNT,
                              .file = file,
                              .options = options,
                              .pool = pool,
                              .warnings = warnings,
                              .error = error};
    if (probe(&reading, picture))
        return true;
    sniff_curl_mistake(file, error);
    return false;
}

static bool decode(const struct reading *reading, const struct picture *picture,
                   struct reduction reduction, const struct image *frames)
{
    struct header header = *picture->header;
    header.page_count = picture->frame_count;
    struct image *stored = pool_copy(reading->pool, frames,
                                     sizeof *frames * (size_t)header.page_count, reading->error);
    if (!stored)
        return false;
    for (int i = 0; i < header.page_count; i++) {
        if (is_plain(header.pages[i]))
            continue;
        const struct shape shape = page_storage(header.pages[i], reduction);
        stored[i] =
            image_at(pool_alloc_raw(reading->pool, shape_bytes(shape), reading->error), shape);
        if (!stored[i].pixels)
            return false;
    }
    if (!reader_for(reading->format)->decode(reading, &header, reduction, stored))
        return false;

    struct profile *profile = NULL;
    if (picture->converts_on_host && !profile_acquire(&header, &profile, reading->error))
        return false;
    for (int i = 0; i < header.page_count; i++) {
        const struct page page = header.pages[i];
        samples_convert(page, profile && profile_fits(profile, page) ? profile : NULL, stored[i],
                        frames[i], reading->warnings);
    }
    profile_release(profile);
    return true;
}

bool codec_decode(const struct picture *picture, struct reduction reduction,
                  const struct image *frames, const char **decoder, struct warnings *warnings,
                  struct error *error)
{
    struct pool scratch = {0};
    const struct reading reading = {.format = picture->format,
                                    .file = picture->file,
                                    .options = &picture->options,
                                    .pool = &scratch,
                                    .warnings = warnings,
                                    .error = error,
                                    .decoder = decoder};
    if (decoder)
        *decoder = picture->decoder;
    const bool ok = decode(&reading, picture, reduction, frames);
    pool_free(&scratch);
    if (!ok)
        sniff_curl_mistake(picture->file, error);
    return ok;
}

bool codec_start(int cores, struct error *error)
{
    return helpers_start(cores, error);
}

void codec_stop(void)
{
    helpers_stop();
    profile_clear_cache();
}
