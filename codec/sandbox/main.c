/*
 * rasterd-decoder, and every other helper that needs no files and serves one upload after another.
 */
#include "codec/sandbox/confine.h"
#include "codec/sandbox/orders.h"

int main(void)
{
    struct error failure = {0};
    tune_allocator();
    sandbox_enter(&failure);
    greet(&failure);
    take_orders();
}
