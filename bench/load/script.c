#include "bench/load/script.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "bench/must.h"
#include "image/portable.h"

enum field {
    FIELD_WEIGHT,
    FIELD_REQUEST,
    FIELD_STATUS,
    FIELD_MATCH,
    FIELD_EXPECTED
};

enum {
    MAX_WEIGHT = 10000,
    /* memmem() is slow on long needles, so a part is found by its start and then compared. */
    PART_START = 32
};

static void open_request(const char *path, struct exchange *exchange)
{
    struct stat file;
    exchange->request_file = open(path, O_RDONLY | O_CLOEXEC);
    if (exchange->request_file < 0 || fstat(exchange->request_file, &file) != 0)
        err(EXIT_FAILURE, "%s", path);
    const size_t size = (size_t)file.st_size;
    const uint8_t *data = mmap(NULL, size, PROT_READ, MAP_SHARED, exchange->request_file, 0);
    if (data == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    exchange->request = (struct bytes){data, size};
}

static void add_line(const char *line, int number, struct pool *pool, GArray *turns)
{
    g_auto(GStrv) fields = g_strsplit(line, "\t", 0);
    struct exchange exchange = {.line = number};
    exchange.part_count = (int)g_strv_length(fields) - FIELD_EXPECTED;
    guint64 weight, status;
    if (exchange.part_count < 1 ||
        !g_ascii_string_to_unsigned(fields[FIELD_WEIGHT], 10, 1, MAX_WEIGHT, &weight, NULL) ||
        !g_ascii_string_to_unsigned(fields[FIELD_STATUS], 10, 200, 599, &status, NULL))
        errx(EXIT_FAILURE, "line %d is not a weight, a request, a status, a match and files",
             number + 1);
    exchange.status = (int)status;
    exchange.whole = !g_str_equal(fields[FIELD_MATCH], "contains");

    open_request(fields[FIELD_REQUEST], &exchange);
    exchange.parts = must_allocate(pool, (size_t)exchange.part_count * sizeof *exchange.parts);
    for (int i = 0; i < exchange.part_count; i++)
        exchange.parts[i] = must_read(fields[FIELD_EXPECTED + i], pool);

    while (weight--)
        g_array_append_val(turns, exchange);
}

/* With a fixed seed, so that two runs send the same sequence. */
static void shuffle(struct script *script)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = (int)script->turn_count - 1; i > 0; i--) {
        const int other = g_rand_int_range(random, 0, i + 1);
        const struct exchange moved = script->turns[i];
        script->turns[i] = script->turns[other];
        script->turns[other] = moved;
    }
}

struct script script_read(const char *path, struct pool *pool)
{
    g_auto(GStrv) lines = g_strsplit((const char *)must_read(path, pool).data, "\n", 0);
    g_autoptr(GArray) turns = g_array_new(false, false, sizeof(struct exchange));
    for (int i = 0; lines[i]; i++)
        if (lines[i][0])
            add_line(lines[i], i, pool, turns);
    if (turns->len == 0)
        errx(EXIT_FAILURE, "%s is empty", path);

    const size_t size = turns->len * sizeof(struct exchange);
    struct script script = {memcpy(must_allocate(pool, size), turns->data, size), turns->len};
    shuffle(&script);
    return script;
}

static bool starts_with(const uint8_t *at, const uint8_t *end, struct bytes part)
{
    return (size_t)(end - at) >= part.size && memcmp(at, part.data, part.size) == 0;
}

bool exchange_accepts(const struct exchange *exchange, int status, struct bytes body)
{
    const uint8_t *at = body.data, *end = body.data + body.size;
    if (status != exchange->status)
        return false;
    if (exchange->whole)
        return body.size == exchange->parts[0].size && starts_with(at, end, exchange->parts[0]);

    for (int i = 0; i < exchange->part_count; i++) {
        const struct bytes part = exchange->parts[i];
        at = memmem(at, (size_t)(end - at), part.data, min_size(part.size, PART_START));
        if (!at || !starts_with(at, end, part))
            return false;
        at += part.size;
    }
    return true;
}
