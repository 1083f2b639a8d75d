#include "daemon/settings.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "api/names.h"
#include "api/request/options.h"
#include "daemon/log.h"
#include "ops/faces/detector.h"
#include "ops/font.h"

#define AT(member) offsetof(struct settings, member)
#define KIB        1024.0
#define MIB        (1024 * KIB)
#define GIB        (1024 * MIB)
#define TIB        (1024 * GIB)
#define DAY        86400.0
#define WEEK       (7 * DAY)
#define YEAR       (365 * DAY)

static const char *const signing_words[] = {
    [SIGNING_REQUIRED] = "required", [SIGNING_NONE] = "none", NULL};
static const char *const auth_words[] = {[AUTH_AUTO] = "auto", [AUTH_NONE] = "none", NULL};

const struct setting setting_table[] = {
    {"listen", SETTING_TEXT, AT(listen), "127.0.0.1:8417", .argument = "ADDRESS",
     .help =
         "HOST:PORT or unix:PATH; separate several with commas. An address beyond loopback needs "
         "token_file or auth=none. Sockets that systemd passes take its place."},
    {"token_file", SETTING_TEXT, AT(token_file), "none", .argument = "FILE",
     .help = "Bearer tokens, one a line. Only /healthz, /readyz, the page and signed URLs are open "
             "then. SIGHUP reads the file again."},
    {"auth", SETTING_WORD, AT(auth), "auto", .words = auth_words,
     .help = "none lets the daemon listen beyond loopback without token_file."},
    {"tls_cert", SETTING_TEXT, AT(tls_cert), "none", .argument = "FILE",
     .help = "A certificate chain in PEM. With tls_key, the daemon speaks HTTPS only."},
    {"tls_key", SETTING_TEXT, AT(tls_key), "none", .argument = "FILE",
     .help = "The certificate's private key, in PEM."},
    {"cors_origins", SETTING_TEXT, AT(server.cors_origins), "none", .argument = "LIST",
     .help =
         "The origins whose pages may call the daemon, such as https://example.com, separated by "
         "commas; * for all. Without token_file, a POST from any other origin's page gets 403."},
    {"metrics_listen", SETTING_TEXT, AT(metrics_listen), "none", .argument = "ADDRESS",
     .help = "A further address that serves /metrics alone, with no token and no TLS."},
    {"device", SETTING_WORD, AT(engine.device), "auto", .words = device_words,
     .help = "auto uses the GPU where there is one; gpu refuses to start without one."},
    {"gpu", SETTING_INTEGER, AT(engine.gpu), "0", 0, 1023, .help = "Which card to use."},
    {"workers", SETTING_INTEGER, AT(engine.workers), "auto", 1, 1024,
     .help = "Threads that process images. auto follows the cores and the device."},
    {"io_threads", SETTING_INTEGER, AT(server.io_threads), "auto", 1, 256,
     .help = "Threads that read requests and write replies. auto is 3/4 of the cores, up to 16."},
    {"host_memory", SETTING_BYTES, AT(engine.host_memory), "auto", 16 * MIB, 64 * TIB,
     .help = "The budget for uploads, pixels, the coders' working memory and unsent replies. auto "
             "is two thirds of the machine's or its cgroup's memory."},
    {"gpu_memory", SETTING_BYTES, AT(engine.gpu_memory), "auto", 16 * MIB, 64 * TIB,
     .help = "The budget on the card. A job too large for it runs on the CPU."},
    {"max_body_bytes", SETTING_BYTES, AT(server.max_body_bytes), "128 MiB", 1, 64 * GIB,
     .help = "The largest body of one request, and the largest source of a URL."},
    {"max_pixels", SETTING_COUNT, AT(engine.max_pixels), "250,000,000", 1, 1e11,
     .help = "The most pixels in any input, intermediate or output image, counting the frames that "
             "are decoded."},
    {"queue_size", SETTING_INTEGER, AT(engine.queue_size), "1024", 1, 1e6,
     .help = "Jobs that may wait for a worker. Beyond it, requests get 503 at once."},
    {"max_connections", SETTING_INTEGER, AT(server.max_connections), "4096", 1, 1e6,
     .help = "Connections open at once, each of which takes up to 128 KiB beside host_memory. At "
             "the limit, new ones wait to be accepted, and idle ones are closed. It is lowered to "
             "fit the limit on open files."},
    {"upload_timeout", SETTING_SECONDS, AT(server.upload_timeout), "120 s", 0.01, DAY,
     .help = "The time for a whole upload. Reading a reply, and an idle connection, get as long."},
    {"request_timeout", SETTING_SECONDS, AT(engine.request_timeout), "60 s", 0.001, DAY,
     .help = "The time from an upload's last byte to the reply."},
    {"drain_delay", SETTING_SECONDS, AT(drain_delay), "0 s", 0, DAY,
     .help = "After SIGTERM, how long to go on serving with /readyz failing."},
    {"drain_timeout", SETTING_SECONDS, AT(drain_timeout), "60 s", 0, DAY,
     .help = "After that, how long the requests in flight have to finish."},
    {"input_formats", SETTING_FORMATS, AT(engine.input_formats), "all",
     .help = "The formats that are accepted, separated by commas."},
    {"auto_formats", SETTING_FORMAT_LIST, AT(server.auto_formats), "webp",
     .help = "What format=auto and /image/ may choose where the Accept header names it, best "
             "first, such as avif,webp; or none."},
    {"source_root", SETTING_TEXT, AT(site.sources.root), "none", .argument = "FOLDER",
     .help = "The folder that /image/ serves as local:///PATH."},
    {"sources", SETTING_TEXT, AT(site.sources.prefixes), "none", .argument = "LIST",
     .help = "The prefixes that /image/ may fetch from, such as https://example.com/photos/ or "
             "s3://bucket/, separated by commas. * is any public HTTP or HTTPS address."},
    {"base_url", SETTING_TEXT, AT(site.sources.base_url), "none", .argument = "URL",
     .help =
         "Put before a source that has no scheme. sources or source_root must allow the result."},
    {"url_key_file", SETTING_TEXT, AT(site.key_file), "none", .argument = "FILE",
     .help = "A key and a salt in hex on each line. Any line may have signed a URL. SIGHUP reads "
             "the file again."},
    {"url_signing", SETTING_WORD, AT(site.signing), "required", .words = signing_words,
     .help = "none accepts any signature, and token_file then covers /image/ too."},
    {"presets", SETTING_TEXT, AT(site.presets_file), "none", .argument = "FILE",
     .help = "Lines of NAME=OPTIONS, for a URL's option preset. The one named default always "
             "applies first."},
    {"watermark", SETTING_TEXT, AT(site.watermark_file), "none", .argument = "FILE",
     .help = "The image for a URL's option watermark."},
    {"source_timeout", SETTING_SECONDS, AT(site.sources.timeout), "10 s", 0.001, DAY,
     .help = "The time for reading a whole source, with its redirects."},
    {"source_ca_file", SETTING_TEXT, AT(site.sources.ca_file), "none", .argument = "FILE",
     .help =
         "Certificates in PEM that HTTPS sources are checked against, in place of the system's."},
    {"cache_max_age", SETTING_SECONDS, AT(site.cache_max_age), "1 year", 0, 10 * YEAR,
     .help = "How long Cache-Control lets caches keep a reply from /image/."},
    {"s3_endpoint", SETTING_TEXT, AT(site.sources.s3.endpoint), "none", .argument = "URL",
     .help = "An S3 server other than Amazon's. AWS_ENDPOINT_URL sets it too."},
    {"s3_region", SETTING_TEXT, AT(site.sources.s3.region), "us-east-1", .argument = "NAME",
     .help = "The buckets' region. AWS_REGION sets it too."},
    {"s3_credentials_file", SETTING_TEXT, AT(site.sources.s3.credentials_file), "none",
     .argument = "FILE",
     .help = "A file like ~/.aws/credentials. Without it, AWS_ACCESS_KEY_ID and "
             "AWS_SECRET_ACCESS_KEY are used, if they are set."},
    {"font", SETTING_TEXT, AT(engine.font), DEFAULT_FONT, .argument = "FILE",
     .help = "The typeface of the text and fps operations, where a request names none."},
    {"face_data", SETTING_TEXT, AT(engine.face_data), DEFAULT_FACE_DATA, .argument = "FOLDER",
     .may_be_none = true,
     .help =
         "OpenCV's data, with which gravity=smart finds faces. With none it looks for no faces."},
    {"log_level", SETTING_WORD, AT(log_level), "info", .words = log_level_words,
     .help = "info logs each request; debug adds probes and scrapes."},
    {0},
};

struct unit {
    const char *name;
    double factor;
};

/*
 * Only whole numbers may group their thousands, and they have no decimal point. So "1,500" seconds
 * and "1.000" workers are refused, since countries differ on what those mean.
 */
#define WHOLE    "\\d+(?:e\\d+)?|\\d{1,3}(?:[,_]\\d{3})+(?! *[a-z])"
#define FRACTION "\\d*\\.?\\d+"

/* What the numeric types accept. */
static const struct quantity {
    const char *argument;
    const char *description;
    const char *number; /* A regular expression. */
    struct unit units[24];
} quantities[] = {
    [SETTING_INTEGER] = {"N", "a whole number", WHOLE, {{"", 1}}},
    [SETTING_COUNT] = {"N", "a whole number", WHOLE, {{"", 1}}},
    /* clang-format off */
    [SETTING_BYTES] = {"SIZE", "a size in bytes, or with a unit such as MiB,",
                       WHOLE "|" FRACTION "(?= *[a-z])",
                       {{"", 1}, {"B", 1}, {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12},
                        {"K", KIB}, {"M", MIB}, {"G", GIB}, {"T", TIB},
                        {"Ki", KIB}, {"Mi", MIB}, {"Gi", GIB}, {"Ti", TIB},
                        {"KiB", KIB}, {"MiB", MIB}, {"GiB", GIB}, {"TiB", TIB}}},
    [SETTING_SECONDS] = {"TIME", "a time in seconds, or with a unit such as ms or min,", FRACTION,
                         {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"sec", 1}, {"second", 1}, {"seconds", 1},
                          {"m", 60}, {"min", 60}, {"minute", 60}, {"minutes", 60},
                          {"h", 3600}, {"hour", 3600}, {"hours", 3600},
                          {"d", DAY}, {"day", DAY}, {"days", DAY}, {"week", WEEK}, {"weeks", WEEK},
                          {"y", YEAR}, {"year", YEAR}, {"years", YEAR}}},
    /* clang-format on */
    [SETTING_FORMATS] = {.argument = "LIST"},
    [SETTING_FORMAT_LIST] = {.argument = "LIST"},
};

/* Returns NAN for anything but a number and one of the quantity's units. */
static double read_quantity(const char *text, const struct quantity *quantity)
{
    g_autofree char *expression = g_strdup_printf("^(%s) *([a-z]*)$", quantity->number);
    g_autoptr(GRegex) pattern = g_regex_new(expression, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match))
        return NAN;

    g_autofree char *grouped = g_match_info_fetch(match, 1);
    g_autofree char *unit_name = g_match_info_fetch(match, 2);
    g_auto(GStrv) groups = g_strsplit_set(grouped, ",_", -1);
    g_autofree char *digits = g_strjoinv("", groups);
    for (const struct unit *unit = quantity->units; unit->name; unit++)
        if (names_equal(unit->name, unit_name))
            return g_ascii_strtod(digits, NULL) * unit->factor;
    return NAN;
}

static bool parse_quantity(const struct setting *setting, const char *text, void *place,
                           struct error *error)
{
    const struct quantity *quantity = &quantities[setting->type];
    const bool may_be_auto = strcmp(setting->fallback, "auto") == 0;
    const bool is_auto = may_be_auto && names_equal(text, "auto");
    const double value = is_auto ? 0 : read_quantity(text, quantity);
    if (!is_auto && !(value >= setting->min && value <= setting->max))
        return error_set(error, ERROR_BAD_REQUEST,
                         "%s must be %s%s from %.15g to %.15g, not '%.60s'", setting->name,
                         may_be_auto ? "auto or " : "", quantity->description, setting->min,
                         setting->max, text);

    if (setting->type == SETTING_SECONDS)
        *(double *)place = value;
    else if (setting->type == SETTING_INTEGER)
        *(int *)place = (int)value;
    else
        *(uint64_t *)place = (uint64_t)value;
    return true;
}

static bool parse_formats(const struct setting *setting, const char *text, unsigned *bits,
                          struct error *error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \t", -1);
    *bits = 0;
    for (char **word = words; *word; word++) {
        const struct format *format = format_from_word(*word);
        if (format)
            *bits |= 1U << format_index(format);
        else if (names_equal(*word, "all"))
            *bits = ~0U;
        else if (**word != '\0')
            return error_set(error, ERROR_BAD_REQUEST, "%s: there is no format '%.40s'",
                             setting->name, *word);
    }
    return *bits != 0 || error_set(error, ERROR_BAD_REQUEST, "%s names no format", setting->name);
}

static bool parse_format_list(const struct setting *setting, const char *text,
                              struct format_list *list, struct error *error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \t", -1);
    *list = (struct format_list){0};
    if (names_equal(text, "none"))
        return true;
    for (char **word = words; *word; word++) {
        const struct format *format = format_from_word(*word);
        if (format && format->max_side > 0)
            format_list_add(list, format);
        else if (**word != '\0')
            return error_set(error, ERROR_BAD_REQUEST, "%s: rasterd writes no format '%.40s'",
                             setting->name, *word);
    }
    return list->count > 0 ||
           error_set(error, ERROR_BAD_REQUEST, "%s names no format; write none", setting->name);
}

static bool parse_word(const struct setting *setting, const char *text, int *index,
                       struct error *error)
{
    const struct param param = {setting->name, PARAM_WORD, .words = setting->words};
    struct value value;
    if (!param_parse(&param, text, NULL, &value, error))
        return false;
    *index = value.integer;
    return true;
}

/* An empty value is an error, not "none": most often it is a variable left unset by mistake. */
static bool parse_text(const struct setting *setting, const char *text, const char **copy,
                       struct pool *pool, struct error *error)
{
    if (*text == '\0')
        return error_set(error, ERROR_BAD_REQUEST, "%s is empty; its default is %s", setting->name,
                         setting->fallback);
    if ((setting->may_be_none || strcmp(setting->fallback, "none") == 0) &&
        names_equal(text, "none")) {
        *copy = NULL;
        return true;
    }
    *copy = pool_copy(pool, text, strlen(text), error);
    return *copy != NULL;
}

bool setting_parse(const struct setting *setting, const char *text, struct settings *settings,
                   struct error *error)
{
    void *place = (char *)settings + setting->offset;
    g_autofree char *value = g_strstrip(g_strdup(text));
    switch (setting->type) {
    case SETTING_TEXT:
        return parse_text(setting, value, place, &settings->pool, error);
    case SETTING_WORD:
        return parse_word(setting, value, place, error);
    case SETTING_FORMATS:
        return parse_formats(setting, value, place, error);
    case SETTING_FORMAT_LIST:
        return parse_format_list(setting, value, place, error);
    default:
        return parse_quantity(setting, value, place, error);
    }
}

const struct setting *setting_named(const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        if (names_equal(setting->name, name))
            return setting;
        suggestion_offer(&suggestion, setting->name);
    }
    suggestion_refuse(&suggestion, "setting", "rasterd --help", error);
    return NULL;
}

char *setting_option(const struct setting *setting)
{
    return g_strdelimit(g_strconcat("--", setting->name, NULL), "_", '-');
}

char *setting_argument(const struct setting *setting)
{
    if (setting->words)
        return g_strjoinv("|", (char **)setting->words);
    return g_strdup(setting->argument ? setting->argument : quantities[setting->type].argument);
}

bool settings_init(struct settings *settings, struct error *error)
{
    *settings = (struct settings){0};
    for (const struct setting *setting = setting_table; setting->name; setting++)
        if (!setting_parse(setting, setting->fallback, settings, error))
            return false;
    return true;
}

void settings_free(struct settings *settings)
{
    pool_free(&settings->pool);
}
