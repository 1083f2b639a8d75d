#include "api/fetch/download.h"

#include <string.h>

#include "api/fetch/address.h"
#include "config.h"

enum {
    MAX_REDIRECTS = 5,
    MAX_HEAD_BYTES = 64 * 1024,
    RECEIVE_BUFFER_BYTES = 128 * 1024,
    /* An unwanted body of up to this size is read to its end, which keeps the connection. */
    MAX_SKIPPED_BYTES = 16 * 1024,
};

/* Runs before each connect(), with the address that the name really resolved to. */
static curl_socket_t open_public_socket(void *argument, curlsocktype purpose,
                                        struct curl_sockaddr *address)
{
    (void)purpose;
    struct download *download = argument;
    if (address_is_public(&address->addr))
        return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    download->address_refused = true;
    return CURL_SOCKET_BAD;
}

/* A reused connection opens no socket, and may lead to the private host of a listed prefix. */
/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl declares the callback so. */
static int check_public_peer(void *argument, char *peer, char *own, int peer_port, int own_port)
{
    (void)own, (void)peer_port, (void)own_port;
    struct download *download = argument;
    download->address_refused = !address_text_is_public(peer);
    return download->address_refused ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static const char *header(const struct download *download, const char *name)
{
    struct curl_header *found;
    return curl_easy_header(download->request, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK
               ? found->value
               : NULL;
}

/* Each redirect is checked like a source. S3's are not followed, so its credentials stay there. */
static bool follow(struct download *download, const char *redirect)
{
    struct fetch *fetch = download->fetch;
    if (++download->redirects > MAX_REDIRECTS)
        return error_set(&fetch->job->error, ERROR_SOURCE_FAILED,
                         "the source redirects more than %d times", MAX_REDIRECTS);
    return sources_follow(fetch->sources, redirect, &fetch->job->pool, &fetch->location,
                          &fetch->job->error);
}

static void read_status(struct download *download, long status)
{
    struct error *error = &download->fetch->job->error;
    const bool is_s3 = download->fetch->location.kind == LOCATION_S3;
    const char *redirect = status / 100 == 3 && !is_s3 ? header(download, "Location") : NULL;
    if (redirect)
        download->redirected = follow(download, redirect);
    else if (status == 404 || status == 410)
        error_set(error, ERROR_NOT_FOUND, "the source does not exist");
    else
        error_set(error, ERROR_SOURCE_FAILED, "the source's server answered with status %ld%s",
                  status, is_s3 && status < 500 ? "; check the credentials and s3_region" : "");
}

static void set_version(struct fetch *fetch, const uint8_t digest[32])
{
    size_t size = sizeof fetch->version;
    gnutls_hex_encode(&(gnutls_datum_t){(uint8_t *)digest, 32}, fetch->version, &size);
}

/* Returns whether the body is needed. Without an ETag it is, as only its hash tells its version. */
static bool read_version(struct download *download)
{
    struct fetch *fetch = download->fetch;
    const char *date = header(download, "Last-Modified");
    fetch->modified_at = date ? MAX(curl_getdate(date, NULL), 0) : 0;

    const char *tag = header(download, "ETag");
    if (!tag || *tag == '\0')
        return gnutls_hash_init(&download->hash, GNUTLS_DIG_SHA256) == 0 ||
               error_no_memory(&fetch->job->error);
    uint8_t digest[32];
    gnutls_hash_fast(GNUTLS_DIG_SHA256, tag, strlen(tag), digest);
    set_version(fetch, digest);
    return fetch->needs_body(fetch);
}

/* Brotli and Zstandard, or layers of gzip, could make libcurl allocate much that nobody counts. */
static bool check_encoding(struct download *download)
{
    struct curl_header *found;
    if (curl_easy_header(download->request, "Content-Encoding", 0, CURLH_HEADER, -1, &found))
        return true;
    static const char *const accepted[] = {"gzip", "x-gzip", "identity", "", NULL};
    g_autofree char *encoding = g_strstrip(g_ascii_strdown(found->value, -1));
    return (found->amount == 1 && g_strv_contains(accepted, encoding)) ||
           error_set(&download->fetch->job->error, ERROR_SOURCE_FAILED,
                     "the source has a Content-Encoding other than gzip");
}

/* Returns whether the transfer should go on. */
static bool read_head(struct download *download)
{
    long status = 0;
    curl_off_t length = -1;
    curl_easy_getinfo(download->request, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(download->request, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    if (status < 200)
        return true;

    download->state = SKIPPING_BODY;
    if (status != 200)
        read_status(download, status);
    else if (check_encoding(download) && read_version(download) &&
             fetch_begin_body(download->fetch, (uint64_t)MAX(length, 0)))
        download->state = READING_BODY;
    return download->state == READING_BODY ||
           (length >= 0 && length <= MAX_SKIPPED_BYTES && !header(download, "Content-Encoding"));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl declares the callback so. */
static size_t on_header_line(char *line, size_t size, size_t count, void *argument)
{
    struct download *download = argument;
    const size_t length = size * count;
    download->head_bytes += length;
    if (download->head_bytes > MAX_HEAD_BYTES)
        return CURL_WRITEFUNC_ERROR;
    const bool ends_head = download->state == AWAITING_HEAD && (*line == '\r' || *line == '\n');
    return !ends_head || read_head(download) ? length : CURL_WRITEFUNC_ERROR;
}

/* libcurl has decompressed the data, so the limits apply to what is really kept. */
static size_t on_data(char *data, size_t size, size_t count, void *argument)
{
    struct download *download = argument;
    const size_t length = size * count;
    if (download->state != READING_BODY || length == 0)
        return length;
    if (download->hash)
        gnutls_hash(download->hash, data, length);
    return fetch_append(download->fetch, data, length) ? length : CURL_WRITEFUNC_ERROR;
}

/* Returns whether libcurl took every option. A request without one of them must not run. */
static bool set_guards(struct download *download)
{
    CURL *request = download->request;
    const char *ca_file = download->fetch->sources->settings.ca_file;
    /* An empty proxy overrides http_proxy and its kin in the environment. */
    if (curl_easy_setopt(request, CURLOPT_PROXY, "") ||
        curl_easy_setopt(request, CURLOPT_PROTOCOLS_STR, "http,https") ||
        (ca_file && curl_easy_setopt(request, CURLOPT_CAINFO, ca_file)))
        return false;
    /* With a bundle and no folder of certificates, libcurl parses them once, not per connection. */
    if (ca_file || curl_version_info(CURLVERSION_NOW)->cainfo)
        curl_easy_setopt(request, CURLOPT_CAPATH, NULL);

    return !download->fetch->location.public_only ||
           !(curl_easy_setopt(request, CURLOPT_OPENSOCKETFUNCTION, open_public_socket) ||
             curl_easy_setopt(request, CURLOPT_OPENSOCKETDATA, download) ||
             curl_easy_setopt(request, CURLOPT_PREREQFUNCTION, check_public_peer) ||
             curl_easy_setopt(request, CURLOPT_PREREQDATA, download));
}

bool download_begin_request(struct download *download)
{
    struct fetch *fetch = download->fetch;
    CURL *request = curl_easy_init();
    *download =
        (struct download){.fetch = fetch, .redirects = download->redirects, .request = request};
    if (!request || !set_guards(download) ||
        curl_easy_setopt(request, CURLOPT_URL, fetch->location.target))
        return error_no_memory(&fetch->job->error);

    curl_easy_setopt(request, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(request, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(request, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise, ending a request waits for its DNS lookup, and so do the thread's other ones. */
    curl_easy_setopt(request, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(request, CURLOPT_HEADERFUNCTION, on_header_line);
    curl_easy_setopt(request, CURLOPT_HEADERDATA, download);
    curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(request, CURLOPT_WRITEDATA, download);
    if (fetch->location.kind == LOCATION_S3)
        s3_sign(&fetch->sources->s3, request);
    return true;
}

/* libcurl's fixed text for a code, unlike its detailed one, quotes neither a URL nor a reply. */
static void explain_failure(const struct download *download, CURLcode result, struct error *error)
{
    if (download->address_refused)
        error_set(error, ERROR_FORBIDDEN,
                  "the source is refused: its address is not public, and only a prefix in sources "
                  "can allow that");
    else
        error_set(error, ERROR_SOURCE_FAILED, "the source could not be downloaded: %s",
                  download->head_bytes > MAX_HEAD_BYTES ? "its headers are too long"
                                                        : curl_easy_strerror(result));
}

bool download_end_request(struct download *download, CURLcode result)
{
    struct fetch *fetch = download->fetch;
    struct error *error = &fetch->job->error;
    if (download->state == AWAITING_HEAD && result == CURLE_OK)
        result = CURLE_WEIRD_SERVER_REPLY;
    if (!error->code && download->state != SKIPPING_BODY && result != CURLE_OK)
        explain_failure(download, result, error);
    if (download->hash) {
        uint8_t digest[32];
        gnutls_hash_deinit(g_steal_pointer(&download->hash), digest);
        set_version(fetch, digest);
    }
    curl_easy_cleanup(g_steal_pointer(&download->request));
    return download->redirected && !error->code;
}
