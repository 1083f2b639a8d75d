#include "api/url/signature.h"

#include <glib.h>
#include <gnutls/gnutls.h>
#include <stdint.h>
#include <string.h>

#include "api/encoding.h"

struct url_key {
    size_t key_size, salt_size;
    uint8_t bytes[]; /* The key, and then the salt. */
};

struct signing {
    const char *path;
    const char *offered;
    char *made;
};

static bool decode_hex(const char *text, size_t length, uint8_t *bytes)
{
    size_t size = length / 2;
    const gnutls_datum_t hex = {(uint8_t *)text, (unsigned)length};
    return length > 0 && length % 2 == 0 && gnutls_hex_decode(&hex, bytes, &size) == 0;
}

static void *parse_key(const char *line)
{
    static const char SEPARATORS[] = " \t:,";
    const size_t key_length = strcspn(line, SEPARATORS);
    const char *salt = line + key_length + strspn(line + key_length, SEPARATORS);

    struct url_key *key = g_malloc(sizeof *key + strlen(line));
    *key = (struct url_key){key_length / 2, strlen(salt) / 2};
    if (decode_hex(line, key_length, key->bytes) &&
        decode_hex(salt, strlen(salt), key->bytes + key->key_size))
        return key;
    g_free(key);
    return NULL;
}

const struct secret_kind url_key_kind = {
    "url_key_file", "key", "it must be a key and a salt in hex, with a space between", parse_key};

static char *sign(const struct url_key *key, const char *path)
{
    uint8_t digest[32];
    size_t size = sizeof digest;
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, key->bytes, key->key_size);
    g_hmac_update(hmac, key->bytes + key->key_size, (gssize)key->salt_size);
    g_hmac_update(hmac, (const uint8_t *)path, -1);
    g_hmac_get_digest(hmac, digest, &size);
    return base64url_encode(digest, size);
}

static bool has_signed(const void *key, void *argument)
{
    const struct signing *signing = argument;
    g_autofree char *right = sign(key, signing->path);
    const size_t length = strlen(right);
    return strlen(signing->offered) == length &&
           gnutls_memcmp(right, signing->offered, length) == 0;
}

bool signature_is_valid(struct secrets *keys, const char *signature, const char *path)
{
    return secrets_match(keys, has_signed, &(struct signing){.path = path, .offered = signature});
}

static bool sign_once(const void *key, void *argument)
{
    struct signing *signing = argument;
    if (!signing->made)
        signing->made = sign(key, signing->path);
    return true;
}

char *signature_make(struct secrets *keys, const char *path)
{
    struct signing signing = {.path = path};
    secrets_match(keys, sign_once, &signing);
    return signing.made;
}
