/* Parsing a profile costs more than decoding a thumbnail, and nearly all uploads share a few. */
#include <glib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "codec/color/profile.h"

enum {
    CACHE_ENTRIES = 16,
    LARGEST_CACHED = 4 << 20
};

struct entry {
    struct profile profile;
    gatomicrefcount references;
    pthread_mutex_t table_lock;
    struct color_table *table; /* Made on first use. */
    size_t size;
    uint8_t key[]; /* An ICC profile, or a struct cicp. */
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
    struct entry *oldest = promote(entry, CACHE_ENTRIES - 1);
    pthread_mutex_unlock(&cache_lock);
    profile_release((struct profile *)oldest);
}

static bool is_stated(int code_point)
{
    return code_point != 0 && code_point != CICP_UNSPECIFIED;
}

bool profile_acquire(const struct header *header, struct profile **profile, struct error *error)
{
    const bool has_icc = header->icc.size > 0 && !cicp_is_hdr(header->cicp);
    *profile = NULL;
    if (!has_icc && !is_stated(header->cicp.primaries) && !is_stated(header->cicp.transfer))
        return true;

    /* An ICC profile as short as a struct cicp must not pass for one. */
    const struct bytes cicp = {(const uint8_t *)&header->cicp, sizeof header->cicp};
    const struct bytes icc = header->icc.size == cicp.size ? BROKEN_ICC : header->icc;
    const struct bytes key = has_icc ? icc : cicp;
    struct entry *entry = find(key);
    if (!entry) {
        entry = calloc(1, sizeof *entry + key.size);
        if (!entry)
            return error_no_memory(error);
        g_atomic_ref_count_init(&entry->references);
        pthread_mutex_init(&entry->table_lock, NULL);
        memcpy(entry->key, key.data, key.size);
        entry->size = key.size;
        if (has_icc)
            profile_from_icc(key, &entry->profile);
        else
            profile_from_cicp(header->cicp, &entry->profile);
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
    pthread_mutex_destroy(&entry->table_lock);
    free(entry);
}

void profile_clear_cache(void)
{
    pthread_mutex_lock(&cache_lock);
    for (size_t i = 0; i < CACHE_ENTRIES; i++) {
        profile_release((struct profile *)cache[i]);
        cache[i] = NULL;
    }
    pthread_mutex_unlock(&cache_lock);
}

const struct color_table *profile_table(struct profile *profile)
{
    struct entry *entry = (struct entry *)profile;
    pthread_mutex_lock(&entry->table_lock);
    if (!entry->table)
        entry->table = color_table_make((struct bytes){entry->key, entry->size});
    const struct color_table *table = entry->table;
    pthread_mutex_unlock(&entry->table_lock);
    return table;
}
