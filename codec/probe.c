/* Reading a file's header, as far as it is the same for every format. */
#include "codec/color/samples.h"
#include "codec/metadata/metadata.h"
#include "codec/sandbox/read.h"
#include "codec/sniff.h"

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
    const enum verdict verdict = format->probe ? format->probe(reading, header) : VERDICT_DECLINED;
    return verdict == VERDICT_DECLINED ? confined_probe(reading, header) : verdict == VERDICT_DONE;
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
    }
    return true;
}

/* The operations can convert curves and a matrix themselves, on either device, after shrinking. */
static bool can_hand_on(const struct profile *profile, const struct header *header)
{
    for (int i = 0; i < header->page_count; i++)
        if (!page_is_plain(header->pages[i]) || header->pages[i].frame.shape.channels < 3)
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

    /* Decoding luma alone would give the gray of the unconverted colours. */
    picture->most.gray = false;
    if (can_hand_on(profile, header)) {
        picture->space =
            pool_copy(reading->pool, &profile->space, sizeof profile->space, reading->error);
        return picture->space != NULL;
    }
    if (profile->kind == PROFILE_HDR)
        warnings_add(reading->warnings, "the HDR image was tone-mapped to sRGB");
    picture->converts_on_host = true;
    return true;
}

static bool describe_color(const struct reading *reading, struct picture *picture)
{
    struct profile *profile;
    if (!profile_acquire(picture->header, reading->deadline, &profile, reading->error))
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
    if (!header || !read_header(reading, header))
        return false;

    *picture = (struct picture){
        .file = reading->file,
        .options = *reading->options,
        .format = reading->format,
        .stored_frames = header->stored_pages,
        .frame_count = header->page_count,
        .plays = header->plays,
        .most = {max_int(header->most.shrink, 1), header->most.gray, header->most.rough},
        .header = header,
    };
    if (!list_frames(reading, picture) || !describe_color(reading, picture))
        return false;
    if (reading->options->keep_metadata && reading->options->only_copyright)
        return exif_copyright_for_output(header->exif, reading->pool, &picture->metadata.exif,
                                         reading->error);
    return !reading->options->keep_metadata ||
           (exif_for_output(header->exif, reading->pool, &picture->metadata.exif, reading->error) &&
            xmp_for_output(header->xmp, reading->pool, &picture->metadata.xmp, reading->error));
}

bool codec_probe(struct bytes file, const struct decode_options *options,
                 const struct deadline *deadline, struct pool *pool, struct picture *picture,
                 struct warnings *warnings, struct error *error)
{
    struct reading reading = {.file = file,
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
