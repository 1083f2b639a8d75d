#include "tests/unit/webp_on_host.h"

#include <glib.h>

#include "gpu/codec/webp/stages.h"

/* Shared memory starts with whatever was left there. */
static void *new_shared_memory(size_t size)
{
    return size > 0 ? memset(g_aligned_alloc(1, size, 16), 0xA5, size) : NULL;
}

static void copy_planes(struct canvas *canvas, const struct image *planes, int x, int y)
{
    for (int plane = 0; plane < 3; plane++) {
        const int side = plane == 0 ? 16 : 8, corner = 4 * first_line(plane);
        for (int row = 0; row < side; row++)
            memcpy(image_row(planes[plane], y * side + row) + x * side,
                   canvas_at(canvas, corner, corner + row), (size_t)side);
    }
}

/* The kernels keep only each macroblock's borders, so this searches again and looks on. */
static void reconstruct(const struct webp_encoding *encoding, const struct image *planes)
{
    struct search *search = new_shared_memory(sizeof *search);
    const int neutral = neutral_activity(encoding->counts);
    for (int y = 0; y < encoding->down; y++) {
        for (int x = 0; x < encoding->across; x++) {
            code_macroblock(search, encoding, encoding->costs, neutral, x, y);
            copy_planes(&search->canvas, planes, x, y);
        }
    }
    g_aligned_free(search);
}

static void run_stage(const struct webp_encoding *encoding, enum stage stage)
{
    const int teams = stage_teams(encoding, stage);
    for (int team = teams - 1; team >= 0; team--) {
        void *memory = new_shared_memory(stage_memory_size(stage));
        run_team(encoding, stage, memory, team, teams);
        g_aligned_free(memory);
    }
}

void host_encode_webp(const struct webp_encoding *encoding, const struct image *planes)
{
    for (enum stage stage = 0; stage < STAGES; stage++) {
        run_stage(encoding, stage);
        if (stage == STAGE_SEARCH && planes)
            reconstruct(encoding, planes);
    }
}
