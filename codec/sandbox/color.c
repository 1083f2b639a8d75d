#include "codec/sandbox/color.h"

#include <glib.h>
#include <math.h>

#include "codec/sandbox/call.h"

/* Beyond any real colour space: PQ's peak is 49 times white. */
#define MAX_COLOR_VALUE 1000.0f

struct color_call {
    struct call base;
    void *answer;
    size_t size;
};

static bool collect(struct call *base)
{
    const struct color_call *call = (const struct color_call *)base;
    return call_receive(base, call->answer, call->size);
}

static bool place(struct order order, struct bytes icc, const struct deadline *deadline,
                  void *answer, size_t size, struct error *error)
{
    struct color_call call = {{.order = order,
                               .input = &icc,
                               .part_count = 1,
                               .allowed_ms = BASE_READING_MS,
                               .subject = "colour profile",
                               .deadline = deadline,
                               .error = error,
                               .collect = collect},
                              answer,
                              size};
    return call_helper(&call.base);
}

/* Not a number fails too. */
static bool are_moderate(const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(values[i]) <= MAX_COLOR_VALUE))
            return false;
    return true;
}

static bool is_usable(const struct profile *profile)
{
    const struct color_space *space = &profile->space;
    for (int i = 0; i < 3; i++)
        if (!are_moderate(space->to_linear[i], COUNT_OF(space->to_linear[i])) ||
            !are_moderate(space->to_srgb[i], COUNT_OF(space->to_srgb[i])))
            return false;
    return (unsigned)profile->kind <= PROFILE_TABLES &&
           (profile->colors == 1 || profile->colors == 3 || profile->colors == 4);
}

bool confined_profile(struct bytes icc, const struct color_tags *tags,
                      const struct deadline *deadline, struct profile *profile, struct error *error)
{
    const struct order order = {.kind = ORDER_PROFILE, .color = *tags};
    if (!place(order, icc, deadline, profile, sizeof *profile, error))
        return false;
    if (!is_usable(profile))
        profile->kind = PROFILE_BROKEN;
    if (profile->icc_size > sizeof profile->icc)
        profile->icc_size = 0;
    profile->description[sizeof profile->description - 1] = '\0';
    for (char *at = profile->description; *at; at++)
        if (!g_ascii_isprint(*at))
            *at = '?';
    return true;
}

/* The nodes need no check: any value gives some colour. */
bool confined_color_table(struct bytes icc, const struct deadline *deadline,
                          struct color_table *table, struct error *error)
{
    return place((struct order){.kind = ORDER_COLOR_TABLE}, icc, deadline, table->nodes,
                 color_table_node_count(table) * sizeof *table->nodes, error);
}
