#include "api/http/tokens.h"

#include <glib.h>
#include <gnutls/gnutls.h>
#include <stdint.h>

/* Digests are compared, not tokens, so that a token's length stays secret too. */
struct digest {
    uint8_t bytes[32];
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

static void *parse_token(const char *line)
{
    for (const char *at = line; *at; at++)
        if (!g_ascii_isgraph(*at))
            return NULL;
    const struct digest digest = digest_of(line);
    return g_memdup2(&digest, sizeof digest);
}

const struct secret_kind token_kind = {
    "token_file", "token", "a token is printable ASCII with no spaces, alone on its line",
    parse_token};

static bool digests_equal(const void *known, void *offered)
{
    return gnutls_memcmp(known, offered, sizeof(struct digest)) == 0;
}

bool tokens_accept(struct secrets *tokens, const char *token)
{
    struct digest digest = digest_of(token);
    return secrets_match(tokens, digests_equal, &digest);
}
