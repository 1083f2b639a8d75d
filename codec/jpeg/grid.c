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
