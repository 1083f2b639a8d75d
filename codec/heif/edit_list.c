#include "codec/heif/edit_list.h"

#include <glib.h>

#include "codec/heif/boxes.h"

enum {
    BOX_HEAD_BYTES = 8,
    /* In mvhd or mdhd, and in tkhd, of version 1, which libavif writes. */
    AT_MOVIE_DURATION = 24,
    AT_TRACK_DURATION = 28,
    EDIT_LIST_REPEATS = 1 /* A flag of elst. */
};

static void store_be64(uint8_t *at, uint64_t value)
{
    store_be32(at, (uint32_t)(value >> 32));
    store_be32(at + 4, (uint32_t)value);
}

/* Returns the box's offset, for end_box(). */
static size_t begin_box(GByteArray *out, const char *type)
{
    const size_t start = out->len;
    g_byte_array_set_size(out, out->len + 4);
    g_byte_array_append(out, (const uint8_t *)type, 4);
    return start;
}

static void end_box(GByteArray *out, size_t start)
{
    store_be32(out->data + start, (uint32_t)(out->len - start));
}

/* Returns the copy's content, which stays where it is until more is appended. */
static uint8_t *append_box(GByteArray *out, struct box box)
{
    const size_t start = begin_box(out, box.type);
    g_byte_array_append(out, box.content.data, (unsigned)box.content.size);
    end_box(out, start);
    return out->data + start + BOX_HEAD_BYTES;
}

/* One edit, which plays all of the media at its own rate. */
static void append_edits(GByteArray *out, uint64_t duration, bool repeats)
{
    /* The version and flags, the count, the duration, the start, and the rate as 16.16 bits. */
    uint8_t list[4 + 4 + 8 + 8 + 4] = {1, 0, 0, repeats ? EDIT_LIST_REPEATS : 0, [7] = 1, [25] = 1};
    store_be64(list + 8, duration);
    const size_t start = begin_box(out, "edts");
    append_box(out, (struct box){"elst", {list, sizeof list}});
    end_box(out, start);
}

/* The edit list repeats for as long as the track lasts. */
static void append_track(GByteArray *out, struct bytes boxes, uint64_t duration, int plays)
{
    const size_t start = begin_box(out, "trak");
    for (struct box box; box_next(&boxes, &box);) {
        if (type_in(box.type, "mdia"))
            append_edits(out, duration, plays > 1);
        if (type_in(box.type, "tkhd"))
            store_be64(append_box(out, box) + AT_TRACK_DURATION, duration * (uint64_t)plays);
        else if (!type_in(box.type, "edts"))
            append_box(out, box);
    }
    end_box(out, start);
}

/* The new movie box goes at the end and the old one becomes free space, so no offset changes. */
bool sequence_limit_plays(struct buffer *file, int plays, struct error *error)
{
    const struct bytes old = box_find((struct bytes){file->data, file->size}, "moov");
    struct bytes head =
        bytes_from(box_find(box_find(box_find(old, "trak"), "mdia"), "mdhd"), AT_MOVIE_DURATION);
    const uint64_t duration = box_take(&head, 8);

    g_autoptr(GByteArray) movie = g_byte_array_new();
    const size_t start = begin_box(movie, "moov");
    struct bytes boxes = old;
    for (struct box box; box_next(&boxes, &box);) {
        if (type_in(box.type, "trak"))
            append_track(movie, box.content, duration, plays);
        else if (type_in(box.type, "mvhd"))
            store_be64(append_box(movie, box) + AT_MOVIE_DURATION, duration * (uint64_t)plays);
        else
            append_box(movie, box);
    }
    end_box(movie, start);

    static const uint8_t free_type[4] = "free";
    memcpy(file->data + (old.data - file->data) - sizeof free_type, free_type, sizeof free_type);
    return buffer_append(file, movie->data, movie->len, error);
}
