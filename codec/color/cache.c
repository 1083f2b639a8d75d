/* Parsing a profile costs more than decoding a thumbnail, and nearly all uploads share a few. */
#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "codec/sandbox/color.h"

enum {
    CACHE_ENTRIES = 16,
    /* With its table, an entry has under 1 MiB more. Only one of them may be over this size. */
    ORDINARY_BYTES = 1 << 20,
    LARGEST_CACHED = 4 << 20
};

struct entry {
    struct profile profile;
    gatomicrefcount references;
    struct color_table *_Atomic table; /* Made on first use. */
    size_t size;
    uint8_t key[]; /* An ICC profile, or a struct color_tags. */
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *cache[CACHE_ENTRIES]; /* The most recently used comes first. */

/* Puts `entry` first, moving the others back as far as `slot`, and returns what was there. */
static struct entry *promote(struct entry *entry, size_t slot)
{
    struct entry *displaced = cache[slot];
    for (; slot > 0; slot--)
        cache[slot] = cache[slot - 1];
    cache[0] = entry;
    g_atomic_ref_count_inc(&entry->references);
    return displaced;
}

static struct entry *find(struct bytes key)
{
    struct entry *found = NULL;
    pthread_mutex_lock(&cache_lock);
    for (size_t i = 0; !found && i < CACHE_ENTRIES && cache[i]; i++)
        if (cache[i]->size == key.size && memcmp(cache[i]->key, key.data, key.size) == 0)
            found = promote(cache[i], i);
    pthread_mutex_unlock(&cache_lock);
    return found;
}

static void remember(struct entry *entry)
{
    pthread_mutex_lock(&cache_lock);
    size_t slot = CACHE_ENTRIES - 1;
    for (size_t i = 0; entry->size > ORDINARY_BYTES && i < CACHE_ENTRIES && cache[i]; i++)
        if (cache[i]->size > ORDINARY_BYTES)
            slot = i;
    struct entry *displaced = promote(entry, slot);
    pthread_mutex_unlock(&cache_lock);
    profile_release((struct profile *)displaced);
}

static bool is_stated(int code_point)
{
    return code_point != 0 && code_point != CICP_UNSPECIFIED;
}

static struct color_tags tags_of(const struct header *header)
{
    const struct cicp cicp = header->cicp;
    if (is_stated(cicp.primaries) || is_stated(cicp.transfer) || cicp.narrow_depth > 0)
        return (struct color_tags){.cicp = cicp};
    return (struct color_tags){.calibration = header->calibration};
}

bool profile_acquire(const struct header *header, const struct deadline *deadline,
                     struct profile **profile, struct error *error)
{
    const bool has_icc = header->icc.size > 0 && !cicp_is_hdr(header->cicp);
    *profile = NULL;
    const struct color_tags tags = tags_of(header);
    if (!has_icc && memcmp(&tags, &(struct color_tags){0}, sizeof tags) == 0)
        return true;

    /* An ICC profile as short as the tags must not pass for them. */
    const struct bytes icc = header->icc.size == sizeof tags ? BROKEN_ICC : header->icc;
    const struct bytes key = has_icc ? icc : (struct bytes){(const uint8_t *)&tags, sizeof tags};
    struct entry *entry = find(key);
    if (!entry) {
        entry = calloc(1, sizeof *entry + key.size);
        if (!entry)
            return error_no_memory(error);
        g_atomic_ref_count_init(&entry->references);
        memcpy(entry->key, key.data, key.size);
        entry->size = key.size;
        if (!confined_profile(has_icc ? icc : (struct bytes){0}, &tags, deadline, &entry->profile,
                              error)) {
            free(entry);
            return false;
        }
        if (key.size <= LARGEST_CACHED)
            remember(entry);
    }
    *profile = &entry->profile;
    return true;
}

void profile_release(struct profile *profile)
{
    struct entry *entry = (struct entry *)profile;
    if (!entry || !g_atomic_ref_count_dec(&entry->references))
        return;
    free(entry->table);
    free(entry);
}

bool profile_table(struct profile *profile, const struct deadline *deadline,
                   const struct color_table **table, struct error *error)
{
    struct entry *entry = (struct entry *)profile;
    if (!entry->table) {
        struct color_table *made = color_table_new(profile->colors), *none = NULL;
        if (!made)
            return error_no_memory(error);
        const bool filled =
            confined_color_table((struct bytes){entry->key, entry->size}, deadline, made, error);
        /* Two requests may both build the table, so that neither waits for the other's helper. */
        if (!filled || !atomic_compare_exchange_strong(&entry->table, &none, made))
            free(made);
        if (!filled && error->code != ERROR_DAMAGED_IMAGE)
            return false;
        error->code = ERROR_NONE;
    }
    *table = entry->table;
    return true;
}
