#include "api/http/tokens.h"

#include <glib.h>
#include <gnutls/gnutls.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#include "api/http/text_file.h"

/* Digests are compared, not tokens, so that a token's length stays secret too. */
struct digest {
    uint8_t bytes[32];
};

struct tokens {
    char *path;
    pthread_rwlock_t lock;
    GArray *digests;
};

static struct digest digest_of(const char *token)
{
    struct digest digest;
    size_t size = sizeof digest.bytes;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const uint8_t *)token, -1);
    g_checksum_get_digest(checksum, digest.bytes, &size);
    return digest;
}

static bool is_token(const char *text)
{
    while (g_ascii_isgraph(*text))
        text++;
    return *text == '\0';
}

static bool read_digests(const char *path, GArray *digests, struct error *error)
{
    g_autofree char *text = text_file_read(path, error);
    if (!text)
        return false;

    char *rest = text;
    for (int number = 1; rest; number++) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (*line == '\0' || *line == '#')
            continue;
        if (!is_token(line))
            return error_set(error, ERROR_BAD_REQUEST,
                             "%s, line %d: a token is printable ASCII with no spaces, alone on its "
                             "line",
                             path, number);
        const struct digest digest = digest_of(line);
        g_array_append_val(digests, digest);
    }
    return digests->len > 0 || error_set(error, ERROR_BAD_REQUEST, "%s holds no token", path);
}

bool tokens_reload(struct tokens *tokens, struct error *error)
{
    g_autoptr(GArray) digests = g_array_new(false, false, sizeof(struct digest));
    if (!read_digests(tokens->path, digests, error))
        return error_prefix(error, "token_file: ");

    pthread_rwlock_wrlock(&tokens->lock);
    g_array_unref(tokens->digests);
    tokens->digests = g_steal_pointer(&digests);
    pthread_rwlock_unlock(&tokens->lock);
    return true;
}

struct tokens *tokens_open(const char *path, struct error *error)
{
    struct tokens *tokens = g_new(struct tokens, 1);
    *tokens = (struct tokens){.path = g_strdup(path),
                              .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                              .digests = g_array_new(false, false, sizeof(struct digest))};
    if (tokens_reload(tokens, error))
        return tokens;
    tokens_close(tokens);
    return NULL;
}

bool tokens_accept(struct tokens *tokens, const char *token)
{
    const struct digest digest = digest_of(token);
    bool found = false;
    pthread_rwlock_rdlock(&tokens->lock);
    for (unsigned i = 0; i < tokens->digests->len; i++)
        found |= gnutls_memcmp(&digest, &g_array_index(tokens->digests, struct digest, i),
                               sizeof digest) == 0;
    pthread_rwlock_unlock(&tokens->lock);
    return found;
}

void tokens_close(struct tokens *tokens)
{
    if (!tokens)
        return;
    g_array_unref(tokens->digests);
    g_free(tokens->path);
    g_free(tokens);
}
