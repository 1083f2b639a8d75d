/* The tracks of a `moov` box (ISO/IEC 14496-12), in which a file keeps a sequence of pictures. */
#pragma once

#include "codec/heif/items.h"

struct track {
    uint32_t id;
    struct bytes boxes; /* Of `trak`. */
    char coding[5];     /* The type of its sample entry, which is like an item's type. */
    struct properties properties;
    uint32_t width, height;
    uint32_t sample_count;
    bool is_premultiplied;
};

/* Finds the track of the pictures: the first of AV1, or else of any coding. */
bool track_find_color(struct bytes file, struct track *track);
bool track_find_alpha(struct bytes file, const struct track *color, struct track *alpha);

/* Lists the first `count` samples. Those that the file lacks are left as they are. */
void track_list_samples(struct bytes file, const struct track *track, struct bytes *samples,
                        int count);
void track_list_delays(const struct track *track, int *delays_ms, int count);

/* How often it plays; 0 is for ever. */
uint64_t track_plays(const struct track *track);
