/* Where the part of a decoded tile that shows goes in the frame. */
#pragma once

/* Rows and columns are exchanged first, and the result is mirrored. */
enum placement_turn {
    PLACE_TRANSPOSED = 1,
    PLACE_LEFT_TO_RIGHT = 2,
    PLACE_TOP_TO_BOTTOM = 4
};

struct placement {
    int x, y, width, height; /* In the frame. */
    int source_x, source_y;  /* The top left corner of that part, in the tile. */
    unsigned turn;
};
