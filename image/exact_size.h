/* A size in pixels that need not be whole, such as a drawing's. */
#pragma once

struct exact_size {
    double width, height;
};
