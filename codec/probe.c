/* Reading a file's header, as far as it is the same for every format. */
#include <math.h>

#include "codec/color/samples.h"
#include "codec/metadata/metadata.h"
#include "codec/sandbox/read.h"
#include "codec/sniff.h"

enum {
    IGNORED_DELAY_MS = 10, /* Browsers replace a delay of up to this by the default. */
    DEFAULT_DELAY_MS = 100
};

static bool check_accepted(const struct reading *reading)
{
    const struct format *format = reading->format;
    if (!format->readable)
        return error_set(reading->error, ERROR_UNSUPPORTED_FORMAT,
                         "this server was built without the library that reads %s", format->name);
    if (!(reading->options->accepted_formats & 1U << format_index(format)))
        return error_set(reading->error, ERROR_UNSUPPORTED_FORMAT,
                         "this server does not accept %s (input_formats)", format->name);
    return true;
}

static bool read_header(const struct reading *reading, struct header *header)
{
    const struct format *format = reading->format;
    const int page = reading->options->page;
    const enum verdict verdict =
        format->probe && page <= 1 ? format->probe(reading, header) : VERDICT_DECLINED;
    if (verdict == VERDICT_DECLINED ? !confined_probe(reading, header) : verdict != VERDICT_DONE)
        return false;
    return page <= header->stored_pages ||
           error_set(reading->error, ERROR_BAD_REQUEST,
                     "page is past the end: the %s file has only %d", format->name,
                     header->stored_pages);
}

static bool list_frames(const struct reading *reading, int from_exif, struct picture *picture)
{
    const struct header *header = picture->header;
    picture->frames = pool_alloc(
        reading->pool, sizeof *picture->frames * (size_t)header->page_count, reading->error);
    if (!picture->frames)
        return false;

    picture->orientation = header->pages[0].frame.orientation ?: from_exif;
    picture->lossless = true;
    for (int i = 0; i < header->page_count; i++) {
        const struct page page = header->pages[i];
        picture->frames[i] = page.frame;
        picture->frames[i].orientation =
            reading->options->autorotate ? page.frame.orientation ?: from_exif : 1;
        picture->lossless &= (page.flags & PAGE_LOSSLESS) != 0;
        if (reading->options->keep_depth)
            picture->frames[i].shape.sample = page_sample(page);
        if (page.frame.delay_ms <= IGNORED_DELAY_MS)
            picture->frames[i].delay_ms = DEFAULT_DELAY_MS;
    }
    return true;
}

/* The operations can convert curves and a matrix themselves, on either device, after shrinking. */
static bool can_hand_on(const struct profile *profile, const struct picture *picture)
{
    for (int i = 0; i < picture->frame_count; i++) {
        const struct shape shape = picture->frames[i].shape;
        if (!page_suits(picture->header->pages[i], shape) ||
            (shape.channels < 3 && shape.sample == SAMPLE_8))
            return false;
    }
    return profile->kind == PROFILE_MATRIX;
}

static const struct color_space *copy_space(const struct reading *reading,
                                            const struct profile *profile)
{
    return pool_copy(reading->pool, &profile->space, sizeof profile->space, reading->error);
}

/* A file can only embed a profile of its own colours, and an ICC profile cannot describe HDR. */
static bool can_keep(const struct profile *profile, const struct picture *picture)
{
    const struct header *header = picture->header;
    for (int i = 0; i < header->page_count; i++)
        if (header->pages[i].flags & PAGE_CMYK ||
            profile->colors != (header->pages[i].frame.shape.channels >= 3 ? 3 : 1))
            return false;
    return profile->kind != PROFILE_BROKEN && profile->kind != PROFILE_HDR &&
           (header->icc.size > 0 || profile->icc_size > 0);
}

static bool keep_profile(const struct reading *reading, const struct profile *profile,
                         struct picture *picture)
{
    struct bytes *icc = &picture->metadata.icc;
    *icc = picture->header->icc;
    if (icc->size == 0)
        *icc = (struct bytes){
            pool_copy(reading->pool, profile->icc, profile->icc_size, reading->error),
            profile->icc_size};
    if (profile->kind != PROFILE_MATRIX)
        return icc->data != NULL;
    picture->kept_space = copy_space(reading, profile);
    return icc->data && picture->kept_space;
}

/* The host converts in 16 bits at most. */
static void convert_on_host(struct picture *picture)
{
    picture->converts_on_host = true;
    for (int i = 0; i < picture->frame_count; i++)
        picture->frames[i].shape.sample = min_int(picture->frames[i].shape.sample, SAMPLE_16);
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
    if (picture->converts_on_host)
        return true;
    if (reading->options->keep_profile && can_keep(profile, picture))
        return keep_profile(reading, profile, picture);
    if (!reading->options->convert_profile || profile->kind == PROFILE_SRGB)
        return true;
    if (!profile_fits(profile, header->pages[0])) {
        warnings_add(reading->warnings,
                     profile->kind == PROFILE_BROKEN
                         ? BROKEN_PROFILE_WARNING
                         : "the colour profile is for another kind of image and was ignored");
        return true;
    }

    if (reading->options->keep_profile)
        warnings_add(reading->warnings,
                     PROFILE_NOT_KEPT_WARNING "no output can embed the input's space");
    /* Decoding luma alone would give the gray of the unconverted colours. */
    picture->most.gray = false;
    if (can_hand_on(profile, picture)) {
        picture->space = copy_space(reading, profile);
        return picture->space != NULL;
    }
    if (profile->kind == PROFILE_HDR)
        warnings_add(reading->warnings, "the HDR image was tone-mapped to sRGB");
    convert_on_host(picture);
    return true;
}

static bool pages_differ_in_profile(const struct header *header)
{
    for (int i = 0; i < header->page_count; i++)
        if (header->pages[i].flags & PAGE_UNTAGGED)
            return true;
    return header->page_profiles.size > 0;
}

static bool describe_color(const struct reading *reading, struct picture *picture)
{
    if (reading->options->convert_profile && pages_differ_in_profile(picture->header)) {
        if (reading->options->keep_profile)
            warnings_add(reading->warnings,
                         PROFILE_NOT_KEPT_WARNING "the pages differ in their profiles");
        convert_on_host(picture);
    }
    struct profile *profile;
    if (!profile_acquire(picture->header, reading->deadline, &profile, reading->error))
        return false;
    const bool ok = !profile || adopt_profile(reading, profile, picture);
    profile_release(profile);
    return ok;
}

/* Once the picture is upright and its pixels are square. */
static struct density shown_density(struct density density, struct frame frame)
{
    if (frame.pixel_aspect > 0)
        density.x = density.y = fmaxf(density.x, density.y);
    return density_upright(density, frame.orientation);
}

static bool keep_metadata(const struct reading *reading, struct picture *picture)
{
    const struct header *header = picture->header;
    struct metadata *kept = &picture->metadata;
    struct carrier carrier = {.pool = reading->pool,
                              .error = reading->error,
                              .has_profile = kept->icc.size > 0,
                              .drops_density = picture->frames[0].pixel_aspect > 0,
                              .left_out = header->left_out};
    if (reading->options->only_copyright)
        return exif_copyright_for_output(header->exif, &carrier, &kept->exif);
    if (exif_has_thumbnail(header->exif))
        carrier.left_out |= METADATA_THUMBNAIL;
    if (picture->orientation != picture->frames[0].orientation)
        carrier.left_out |= METADATA_ORIENTATION;
    kept->iptc = header->iptc;
    kept->comment = header->comment;
    kept->png_text = header->png_text;
    kept->density = picture->density;
    if (!exif_for_output(header->exif, &carrier, &kept->exif) ||
        !xmp_for_output(header->xmp, &carrier, &kept->xmp))
        return false;
    metadata_warn(carrier.left_out, "the output", reading->warnings);
    return true;
}

static struct exact_size own_size(const struct reading *reading, const struct header *header)
{
    const struct frame first = header->pages[0].frame;
    const struct shape shape =
        shape_upright(first.shape, reading->options->autorotate ? first.orientation : 1);
    return header->own_size.width > 0 ? header->own_size
                                      : (struct exact_size){shape.width, shape.height};
}

/* A camera describes the picture in the raw file, and seldom in the preview. */
static void inherit(const struct picture *container, struct header *header)
{
    header->pages[0].frame.orientation = container->orientation;
    if (container->header->exif.size > 0)
        header->exif = container->header->exif;
    if (exif_read(container->file).adobe_rgb)
        header->calibration = ADOBE_RGB;
}

static bool probe(const struct reading *reading, struct picture *picture)
{
    if (!check_accepted(reading))
        return false;
    struct header *header = pool_alloc(reading->pool, sizeof *header, reading->error);
    if (!header || !read_header(reading, header))
        return false;
    if (reading->container)
        inherit(reading->container, header);

    *picture = (struct picture){
        .file = reading->file,
        .options = *reading->options,
        .format = reading->format,
        .stored_frames = header->stored_pages,
        .frame_count = header->page_count,
        .plays = header->plays,
        .depth = header->depth ?: 8,
        .most = {max_int(header->most.shrink, 1), header->most.gray, header->most.rough},
        .own_size = own_size(reading, header),
        .container = reading->container,
        .header = header,
    };
    const struct exif_facts exif = exif_read(header->exif);
    if (exif.adobe_rgb && header->calibration.gamma == 0)
        header->calibration = ADOBE_RGB;
    if (!list_frames(reading, exif.orientation, picture) || !describe_color(reading, picture))
        return false;
    picture->density =
        shown_density(header->density.x > 0 ? header->density : exif.density, picture->frames[0]);
    if (reading->options->describe)
        exif_read_time(header->exif, picture->taken_at);
    return !reading->options->keep_metadata || keep_metadata(reading, picture);
}

bool codec_probe_as(const struct format *format, struct bytes file,
                    const struct decode_options *options, const struct deadline *deadline,
                    struct pool *pool, struct picture *picture, struct warnings *warnings,
                    struct error *error)
{
    const struct reading reading = {.format = format,
                                    .file = file,
                                    .options = options,
                                    .deadline = deadline,
                                    .pool = pool,
                                    .warnings = warnings,
                                    .error = error};
    if (probe(&reading, picture))
        return true;
    sniff_curl_mistake(file, error);
    return false;
}

bool codec_probe(struct bytes file, const struct decode_options *options,
                 const struct deadline *deadline, struct pool *pool, struct picture *picture,
                 struct warnings *warnings, struct error *error)
{
    const struct format *format = sniff_upload(file, error);
    return format &&
           codec_probe_as(format, file, options, deadline, pool, picture, warnings, error);
}

/* A preview of another aspect has bars, or is a crop. */
static bool suffices(struct exact_size preview, struct exact_size whole, double scale)
{
    const double tolerance = 0.02;
    return preview.width >= round(scale * whole.width) &&
           preview.height >= round(scale * whole.height) &&
           fabs(preview.width * whole.height / (preview.height * whole.width) - 1) <= tolerance;
}

/* Replaces the picture by its preview, if that is sound and large enough. It sets no error. */
static bool take_preview(struct reading reading, struct picture *picture)
{
    const struct header *header = picture->header;
    struct decode_options options = *reading.options;
    options.accepted_formats = 1U << format_index(&jpeg_format);
    reading.options = &options;
    reading.error = &(struct error){0};
    reading.file = bytes_slice(picture->file, header->preview_offset, header->preview_size);
    reading.format = &jpeg_format;
    if (options.scale == 0 || !jpeg_format.recognizes(reading.file))
        return false;
    reading.container = pool_copy(reading.pool, picture, sizeof *picture, reading.error);
    struct picture preview;
    if (!reading.container || !probe(&reading, &preview) ||
        !suffices(preview.own_size, picture->own_size, options.scale))
        return false;
    *picture = preview;
    return true;
}

bool codec_probe_at_scale(struct picture *picture, double scale, uint64_t max_pixels,
                          const struct deadline *deadline, struct pool *pool,
                          struct warnings *warnings, struct error *error)
{
    struct decode_options options = picture->options;
    options.scale = scale;
    options.max_pixels = max_pixels;
    const struct reading reading = {.format = picture->format,
                                    .file = picture->file,
                                    .options = &options,
                                    .deadline = deadline,
                                    .pool = pool,
                                    .warnings = warnings,
                                    .error = error,
                                    .lease = picture->header->lease};
    return take_preview(reading, picture) || probe(&reading, picture);
}
