#include "daemon/access.h"

#include <glib.h>
#include <gnutls/gnutls.h>
#include <string.h>

#include "api/http/cors.h"
#include "api/http/text_file.h"
#include "api/http/tokens.h"

/* Finds what is wrong with the pair, where libmicrohttpd would only say that it cannot start. */
static bool check_certificate(const char *certificate, const char *key, struct error *error)
{
    const gnutls_datum_t certificate_text = {(uint8_t *)certificate, (unsigned)strlen(certificate)};
    const gnutls_datum_t key_text = {(uint8_t *)key, (unsigned)strlen(key)};
    gnutls_certificate_credentials_t credentials;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return error_no_memory(error);
    const int result = gnutls_certificate_set_x509_key_mem(credentials, &certificate_text,
                                                           &key_text, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return result >= 0 ||
           error_set(
               error, ERROR_BAD_REQUEST,
               "tls_cert and tls_key must be a certificate and its unencrypted key, in PEM: %s",
               gnutls_strerror(result));
}

static bool open_tls(struct settings *settings, struct error *error)
{
    struct server_settings *server = &settings->server;
    if (!settings->tls_cert && !settings->tls_key)
        return true;
    if (!settings->tls_cert || !settings->tls_key)
        return error_set(error, ERROR_BAD_REQUEST, "tls_cert and tls_key must be set together");

    server->tls_cert = text_file_read(settings->tls_cert, error);
    if (!server->tls_cert)
        return error_prefix(error, "tls_cert: ");
    server->tls_key = text_file_read(settings->tls_key, error);
    if (!server->tls_key)
        return error_prefix(error, "tls_key: ");
    return check_certificate(server->tls_cert, server->tls_key, error);
}

static bool open_tokens(struct settings *settings, struct error *error)
{
    if (!settings->token_file)
        return true;
    if (settings->auth == AUTH_NONE)
        return error_set(error, ERROR_BAD_REQUEST,
                         "token_file and auth=none contradict each other; keep one");
    settings->server.tokens = secrets_open(&token_kind, settings->token_file, error);
    return settings->server.tokens != NULL;
}

bool access_open(struct settings *settings, struct error *error)
{
    return open_tokens(settings, error) && open_tls(settings, error) &&
           cors_check(settings->server.cors_origins, error) &&
           site_open(&settings->site, &settings->server.site, error);
}

void access_close(struct settings *settings)
{
    site_close(settings->server.site);
    secrets_close(settings->server.tokens);
    g_free(settings->server.tls_cert);
    g_free(settings->server.tls_key);
}
