#include "codec/jpeg/grid.h"

#include "codec/jpeg/scan.h"

struct grid grid_of(const struct jpeg_scan *scan)
{
    struct grid grid = {
        .luma_across = scan->luma_across,
        .luma_down = scan->luma_down,
        .luma_slots = scan->luma_across * scan->luma_down,
        .mcus_across = divide_up(scan->shape.width, 8 * scan->luma_across),
    };
    grid.slots = grid.luma_slots + scan->shape.channels - 1;
    grid.mcus = grid.mcus_across * divide_up(scan->shape.height, 8 * scan->luma_down);
    grid.blocks = grid.mcus * grid.slots;
    return grid;
}

struct scaling scaling_of(const struct jpeg_scan *scan, int shrink)
{
    /*
     * At a reduced scale, 4:2:0 chroma is reduced half as much as luma, and so needs no enlarging.
     */
    const bool chroma_fits = shrink > 1 && scan->luma_across * scan->luma_down == 4;
    const int across = chroma_fits ? 1 : scan->luma_across;
    const int down = chroma_fits ? 1 : scan->luma_down;
    const int chroma_size = (chroma_fits ? 16 : 8) / shrink;
    const struct shape luma =
        shape_reduced(scan->shape, (struct reduction){.shrink = shrink, .gray = true});
    const struct shape chroma = {divide_up(luma.width, across), divide_up(luma.height, down), 1};
    const struct shape stored_chroma = {divide_up(scan->shape.width, scan->luma_across),
                                        divide_up(scan->shape.height, scan->luma_down), 1};
    return (struct scaling){
        .stored = {{scan->shape.width, scan->shape.height, 1}, stored_chroma, stored_chroma},
        .planes = {luma, chroma, chroma},
        .block_sizes = {8 / shrink, chroma_size, chroma_size},
        .chroma_across = across,
        .chroma_down = down,
        .interpolate = across == 1 || chroma.width > 2,
    };
}
