/*
 * Searches for matches, and gives each byte the distance of the one that it is part of. First each
 * place in the rows is linked to an earlier one with the same hash. Then each thread goes through
 * its share of the places, and tries those links.
 */
#pragma once

#include "gpu/codec/png/encode/filters.h"

enum {
    SLOT_BITS = 13,
    TAG_BITS = 14,
    LONG_HASH_BYTES = 8,

    /* The candidates for a match. */
    LIKELY_DISTANCES = 4,
    LONG_LINKS = 6,
    SHORT_LINKS = 3,
    LONGEST_PERIOD = 16, /* In pixels. */

    /* Rough costs in bits: of a match beside its distance, and of a byte outside any match. */
    MATCH_BITS = 9,
    DRAWN_BYTE_BITS = 8,
    FILTERED_BYTE_BITS = 4,

    LARGE_DRAWING_BYTES = 2 << 20,
};

PORTABLE uint32_t word_at(const struct png_encoding *encoding, int place)
{
    return peek_bits((const uint32_t *)encoding->rows, 8 * (uint32_t)place);
}

PORTABLE uint32_t hash_at(const struct png_encoding *encoding, int place, enum hash_kind kind)
{
    if (place + LONG_HASH_BYTES > encoding->size)
        return 0;
    const uint32_t first = word_at(encoding, place);
    const uint32_t mixed =
        kind == SHORT_HASH ? first & 0xFFFFFF : first + word_at(encoding, place + 4) * 0x85EBCA6B;
    return mixed * 0x9E3779B1 >> (32 - SLOT_BITS - TAG_BITS);
}

/*
 * Threads take a batch of places at a time. A slot holds its first place in the last batch that had
 * one, as a key that orders places in that way. The key ends in the rest of the hash, its tag.
 */
struct hash_table {
    uint32_t keys[1 << SLOT_BITS];
};

/* `offset` counts from the first place that the thread block looks at. */
PORTABLE uint32_t make_key(int offset, uint32_t hash)
{
    return ((uint32_t)(offset + LINK_THREADS) ^ (LINK_THREADS - 1)) << TAG_BITS |
           low_bits(hash, TAG_BITS);
}

/* The distance back to the key's place, or 0 if that is of no use. */
PORTABLE uint16_t link_to(uint32_t key, int offset, uint32_t hash)
{
    const int distance = offset + LINK_THREADS - (int)(key >> TAG_BITS ^ (LINK_THREADS - 1));
    const bool usable = key != 0 && low_bits(key ^ hash, TAG_BITS) == 0 && distance <= WINDOW_BYTES;
    return usable ? (uint16_t)distance : 0;
}

/* Links each place to the first with its hash in its batch, and that one to an earlier batch. */
PORTABLE void link_places(struct hash_table *table, const struct png_encoding *encoding, int index)
{
    const enum method method = choose_method(encoding);
    if (!method_searches(method))
        return;
    /* Tags spare a photo many false links. In a drawing they would also hide true ones. */
    const uint32_t kept = method == METHOD_DRAWING ? UINT32_MAX << TAG_BITS : UINT32_MAX;
    const enum hash_kind kind = (enum hash_kind)(index % HASH_KINDS);
    const int start = index / HASH_KINDS * LINKED_BYTES;
    const int end = min_int(start + LINKED_BYTES, encoding->size);
    const int origin = max_int(start - WINDOW_BYTES, 0);
    EACH_THREAD (thread, LINK_THREADS) {
        for (int i = thread; i < 1 << SLOT_BITS; i += LINK_THREADS)
            table->keys[i] = 0;
    }
    uint32_t hashes[KEPT(LINK_THREADS)], earlier_keys[KEPT(LINK_THREADS)];
    for (int batch = 0; origin + batch < end; batch += LINK_THREADS) {
        EACH_THREAD (thread, LINK_THREADS) {
            hashes[OWN(thread)] = hash_at(encoding, origin + batch + thread, kind) & kept;
            earlier_keys[OWN(thread)] = table->keys[hashes[OWN(thread)] >> TAG_BITS];
        }
        EACH_THREAD (thread, LINK_THREADS)
            raise_to(&table->keys[hashes[OWN(thread)] >> TAG_BITS],
                     make_key(batch + thread, hashes[OWN(thread)]));
        EACH_THREAD (thread, LINK_THREADS) {
            const int offset = batch + thread;
            const uint32_t hash = hashes[OWN(thread)];
            const uint16_t near = link_to(table->keys[hash >> TAG_BITS], offset, hash);
            if (origin + offset < start || origin + offset >= end)
                continue;
            encoding->links[kind][origin + offset] =
                near ? near : link_to(earlier_keys[OWN(thread)], offset, hash);
            if (kind == SHORT_HASH)
                encoding->distances[origin + offset] = 0; /* The search marks only its matches. */
        }
    }
}

struct match {
    int length, distance;
    int gain; /* Roughly the bits that it saves. */
};

struct search {
    int place;
    int longest;   /* That a match may be here. */
    int byte_bits; /* What a byte would cost outside the match. */
    struct match best;
};

PORTABLE void try_distance(struct search *search, const struct png_encoding *encoding, int distance)
{
    const int place = search->place, source = place - distance;
    if (distance == search->best.distance || distance > WINDOW_BYTES || source < 0)
        return;
    /* Most candidates fail at the last three bytes that the best one has. */
    const int probe = max_int(search->best.length - SHORTEST_MATCH, 0);
    if ((word_at(encoding, place + probe) ^ word_at(encoding, source + probe)) << 8)
        return;
    int length = 0;
    uint32_t difference = 0;
    for (; length < search->longest && !difference; length += 4)
        difference = word_at(encoding, place + length) ^ word_at(encoding, source + length);
    if (difference)
        length += lowest_bit(difference) / 8 - 4;
    length = min_int(length, search->longest);
    const struct match match = {
        length, distance, length * search->byte_bits - bit_length((uint32_t)distance) - MATCH_BITS};
    if (match.gain > search->best.gain)
        search->best = match;
}

PORTABLE void try_links(struct search *search, const struct png_encoding *encoding,
                        enum hash_kind kind, int count)
{
    for (int distance = 0; count > 0 && search->best.length < search->longest; count--) {
        const int link = encoding->links[kind][search->place - distance];
        distance += link;
        if (link == 0 || distance > WINDOW_BYTES)
            return;
        try_distance(search, encoding, distance);
    }
}

PORTABLE struct match find_match(const struct png_encoding *encoding, int place, int last_distance,
                                 int byte_bits)
{
    const struct image image = encoding->image;
    struct search search = {
        place, min_int(LONGEST_MATCH, encoding->size - place), byte_bits, {1, 0, 0}};
    if (search.longest < 4)
        return search.best;
    const int likely[LIKELY_DISTANCES] = {1, image.channels, last_distance,
                                          1 + image.width * image.channels};
    UNROLLED
    for (int i = 0; i < LIKELY_DISTANCES; i++)
        if (search.best.length < search.longest)
            try_distance(&search, encoding, likely[i]);
    try_links(&search, encoding, LONG_HASH, LONG_LINKS);
    if (search.best.length < LONG_HASH_BYTES)
        try_links(&search, encoding, SHORT_HASH, SHORT_LINKS);

    /* A long match may be a short pattern, as in a gradient, which is cheaper from close by. */
    for (int period = 2; period <= LONGEST_PERIOD && search.best.length > LONGEST_MATCH / 2 &&
                         search.best.distance > period * image.channels;
         period++)
        try_distance(&search, encoding, period * image.channels);
    return search.best;
}

/* Some bytes that are all part of matches at one distance. */
struct stretch {
    int start, end, distance;
};

PORTABLE void mark_stretch(const struct png_encoding *encoding, struct stretch stretch)
{
    const uint32_t pair = 0x10001U * (uint32_t)stretch.distance;
    const struct sixteen_bytes eight = {{pair, pair, pair, pair}};
    for (int place = stretch.start; place < stretch.end;) {
        if (place % 8 == 0 && place + 8 <= stretch.end) {
            *(struct sixteen_bytes *)&encoding->distances[place] = eight;
            place += 8;
        } else {
            encoding->distances[place++] = (uint16_t)stretch.distance;
        }
    }
}

/*
 * Where a match that was found at `place` had best start. It may reach back over the literals
 * before it, and even over all of the `last` match, which saves a token.
 */
PORTABLE int extend_back(const struct png_encoding *encoding, int place, struct match match,
                         struct stretch last)
{
    const int earliest =
        max_int(max_int(place + match.length - LONGEST_MATCH, match.distance), last.start);
    int start = place;
    while (start > earliest &&
           encoding->rows[start - 1] == encoding->rows[start - 1 - match.distance])
        start--;
    return start == last.start ? start : max_int(start, last.end);
}

/* Long shares make smaller files where matches are long, but take longer. */
PORTABLE int share_size(const struct png_encoding *encoding, bool drawn)
{
    const struct traits traits = encoding->totals->traits;
    if (encoding->size >= LARGE_DRAWING_BYTES && traits.same_as_left > traits.samples / 10 * 9)
        return 8 * SEARCHED_BYTES;
    return drawn || traits.same_as_above > traits.samples / 2 ? 4 * SEARCHED_BYTES : SEARCHED_BYTES;
}

/*
 * Takes the best match at each place, and goes on after it. Returns the part of the last one that
 * lies in the next share.
 */
PORTABLE struct stretch search_share(const struct png_encoding *encoding, int share, bool drawn)
{
    const int size = share_size(encoding, drawn);
    const int byte_bits = drawn ? DRAWN_BYTE_BITS : FILTERED_BYTE_BITS;
    const int start = share * size, end = min_int(start + size, encoding->size);
    struct stretch last = {start, start, 1};
    int place = start;
    while (place < end) {
        const struct match match = find_match(encoding, place, last.distance, byte_bits);
        if (match.distance > 0) {
            last.start = extend_back(encoding, place, match, last);
            last.end = min_int(place + match.length, end);
            last.distance = match.distance;
            mark_stretch(encoding, last);
        }
        place += match.length;
    }
    const struct stretch overrun = {start + size, min_int(place, end + size), last.distance};
    return overrun;
}

/*
 * Cutting a match at each share's end would cost a screenshot up to a tenth more bytes. So the
 * match runs on, over what the next thread of the block has found there.
 */
PORTABLE void search_matches(struct unshared *none, const struct png_encoding *encoding, int index)
{
    (void)none;
    const enum method method = choose_method(encoding);
    if (!method_searches(method))
        return;
    struct stretch overruns[KEPT(SEARCH_THREADS)];
    EACH_THREAD (thread, SEARCH_THREADS)
        overruns[OWN(thread)] =
            search_share(encoding, index * SEARCH_THREADS + thread, method == METHOD_DRAWING);
    EACH_THREAD (thread, SEARCH_THREADS) {
        if (thread < SEARCH_THREADS - 1)
            mark_stretch(encoding, overruns[OWN(thread)]);
    }
}
