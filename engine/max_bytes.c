#include "engine/max_bytes.h"

static bool refuse(const struct encoding *encoding, size_t size, size_t max_bytes)
{
    const char *name = encoding->options.format->name;
    if (options_are_lossy(&encoding->options))
        return error_set(
            encoding->error, ERROR_FORMAT_LIMIT,
            "even at quality 1 the %s has %zu bytes, and max_bytes is %zu; make the image smaller",
            name, size, max_bytes);
    return error_set(encoding->error, ERROR_FORMAT_LIMIT,
                     "the %s has %zu bytes and no quality to lower, and max_bytes is %zu; choose a "
                     "lossy format, or make the image smaller",
                     name, size, max_bytes);
}

/* Takes the encoding's file, and returns the quality to try next, or 0 if there is none. */
static int judge_file(struct quality_search *search, struct encoding *encoding)
{
    if (encoding->out->size <= search->max_bytes) {
        search->fitting = encoding->options.quality;
        buffer_free(&search->best);
        search->best = *encoding->out;
        *encoding->out = (struct buffer){0};
    } else {
        search->too_large = encoding->options.quality;
        buffer_free(encoding->out);
    }
    const bool open =
        search->too_large - search->fitting > 1 && options_are_lossy(&encoding->options);
    return open ? (search->fitting + search->too_large) / 2 : 0;
}

bool quality_search_goes_on(struct quality_search *search, struct encoding *encoding,
                            enum verdict *verdict)
{
    if (search->max_bytes == 0)
        return false;
    if (*verdict == VERDICT_DONE) {
        const size_t size = encoding->out->size;
        const int next = judge_file(search, encoding);
        wish_set_quality(search->wish, &encoding->options, next ?: search->fitting);
        if (!next) {
            *encoding->out = search->best;
            *verdict = done_or_failed(search->fitting || refuse(encoding, size, search->max_bytes));
            return false;
        }
        if (deadline_allows(encoding->deadline, encoding->error))
            return true;
        *verdict = VERDICT_FAILED;
    }
    buffer_free(&search->best);
    return false;
}
