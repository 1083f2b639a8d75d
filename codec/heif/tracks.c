#include "codec/heif/tracks.h"

enum {
    AT_ENTRY_WIDTH = 24, /* In a visual sample entry. */
    AT_ENTRY_BOXES = 78
};

static struct bytes find_in_media(const struct track *track, const char *type)
{
    return box_find(box_find(track->boxes, "mdia"), type);
}

/* One of the tables of samples, after its version. */
static struct bytes find_table(const struct track *track, const char *type)
{
    const struct bytes tables = box_find(box_find(find_in_media(track, "minf"), "stbl"), type);
    return bytes_from(tables, VERSION_BYTES);
}

/* The rows of a table that starts with their count. */
static struct bytes find_rows(const struct track *track, const char *type, size_t row_size)
{
    struct bytes rest = find_table(track, type);
    const uint64_t size = box_take(&rest, 4) * row_size;
    return bytes_slice(rest, 0, min_size(size, rest.size));
}

static struct bytes find_references(const struct track *track, const char *type)
{
    return box_find(box_find(track->boxes, "tref"), type);
}

/* Takes the version and two dates off a `tkhd` or `mdhd` box, and returns the size of a time. */
static size_t take_dates(struct bytes *rest)
{
    const size_t time_size = box_take_version(rest) > 0 ? 8 : 4;
    bytes_take(rest, NULL, 2 * time_size);
    return time_size;
}

static void describe(struct track *track)
{
    struct bytes entries = bytes_from(find_table(track, "stsd"), 4);
    struct box entry;
    box_next(&entries, &entry);
    memcpy(track->coding, entry.type, sizeof track->coding);
    track->properties.rest = bytes_from(entry.content, AT_ENTRY_BOXES);

    struct bytes head = box_find(track->boxes, "tkhd");
    const size_t time_size = take_dates(&head);
    track->id = (uint32_t)box_take(&head, 4);
    head = bytes_from(head, time_size + 56); /* The duration, fields for sound, and a matrix. */
    struct bytes coded = bytes_from(entry.content, AT_ENTRY_WIDTH);
    const uint64_t coded_width = box_take(&coded, 2), coded_height = box_take(&coded, 2);
    track->width = (uint32_t)(box_take(&head, 4) >> 16 ?: coded_width);
    track->height = (uint32_t)(box_take(&head, 4) >> 16 ?: coded_height);

    struct bytes sizes = bytes_from(find_table(track, "stsz"), 4);
    track->sample_count = (uint32_t)box_take(&sizes, 4);
    track->is_premultiplied = find_references(track, "prem").size > 0;
}

/* Takes the boxes of `moov` off `rest`, up to the next track of pictures. */
static bool next_track(struct bytes *rest, struct track *track)
{
    for (struct box box; box_next(rest, &box);) {
        if (!type_in(box.type, "trak"))
            continue;
        *track = (struct track){.boxes = box.content};
        describe(track);
        const struct bytes handler = bytes_slice(find_in_media(track, "hdlr"), 8, 4);
        if (type_in(track->coding, "av01") || (handler.data && type_in(handler.data, "pictvide")))
            return true;
    }
    return false;
}

bool track_find_color(struct bytes file, struct track *track)
{
    bool found = false;
    struct bytes rest = box_find(file, "moov");
    for (struct track next; next_track(&rest, &next);) {
        if (find_references(&next, "auxlthmb").size > 0)
            continue;
        if (!found || (type_in(next.coding, "av01") && !type_in(track->coding, "av01")))
            *track = next;
        found = true;
    }
    return found;
}

/* Early encoders did not say what an auxiliary track is, and wrote none but alpha. */
bool track_find_alpha(struct bytes file, const struct track *color, struct track *alpha)
{
    for (struct bytes rest = box_find(file, "moov"); next_track(&rest, alpha);) {
        const struct bytes kind = property_find(alpha->properties, "auxi", LITERAL(""));
        for (struct bytes ids = find_references(alpha, "auxl"); ids.size > 0;)
            if (box_take(&ids, 4) == color->id && (kind.size == 0 || announces_alpha(kind)))
                return true;
    }
    return false;
}

/* Samples lie in chunks, and `stsc` says from which chunk on each holds how many. */
void track_list_samples(struct bytes file, const struct track *track, struct bytes *samples,
                        int count)
{
    const size_t offset_size = find_table(track, "co64").size > 0 ? 8 : 4;
    struct bytes chunks = find_rows(track, offset_size == 8 ? "co64" : "stco", offset_size);
    struct bytes runs = find_rows(track, "stsc", 12), sizes = find_table(track, "stsz");
    const uint64_t common_size = box_take(&sizes, 4);
    box_take(&sizes, 4); /* Their count. */

    const struct bytes *end = samples + count;
    for (uint64_t chunk = 1, per_chunk = 0; chunks.size > 0 && samples < end; chunk++) {
        for (; runs.size >= 12 && load_be32(runs.data) <= chunk; runs = bytes_from(runs, 12))
            per_chunk = load_be32(runs.data + 4);
        struct bytes rest = bytes_from(file, box_take(&chunks, offset_size));
        for (uint64_t i = 0; i < per_chunk && samples < end; i++) {
            const uint64_t size = common_size ?: box_take(&sizes, 4);
            *samples++ = bytes_slice(rest, 0, size);
            rest = bytes_from(rest, size);
        }
    }
}

/* `stts` has runs of samples that last equally long. The last run also serves any that follow. */
void track_list_delays(const struct track *track, int *delays_ms, int count)
{
    struct bytes head = find_in_media(track, "mdhd"), runs = find_rows(track, "stts", 8);
    take_dates(&head);
    const uint64_t ticks_a_second = box_take(&head, 4);
    uint64_t run_end = 0, ticks = 1;
    for (int i = 0; i < count; i++) {
        while (run_end <= (uint64_t)i && runs.size > 0) {
            run_end += box_take(&runs, 4);
            ticks = box_take(&runs, 4);
        }
        delays_ms[i] = delay_from_fraction(ticks, ticks_a_second);
    }
}

/* An edit list may repeat for as long as the track lasts. Without one, browsers loop. */
uint64_t track_plays(const struct track *track)
{
    struct bytes edits = box_find(box_find(track->boxes, "edts"), "elst");
    if (edits.size == 0)
        return 0;
    const uint64_t version_and_flags = box_take(&edits, VERSION_BYTES);
    if (!(version_and_flags & 1))
        return 1;
    box_take(&edits, 4); /* Their count. */
    const uint64_t once = box_take(&edits, version_and_flags >> 24 ? 8 : 4);

    struct bytes head = box_find(track->boxes, "tkhd");
    const size_t time_size = take_dates(&head);
    box_take(&head, 8); /* The id and a spare word. */
    const uint64_t total = box_take(&head, time_size);
    const bool endless = total == (time_size == 8 ? UINT64_MAX : UINT32_MAX);
    return endless || once == 0 ? 0 : total / once + (total % once != 0);
}
