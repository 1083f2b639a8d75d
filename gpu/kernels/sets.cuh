/*
 * Disjoint sets that many threads unite at once, without locks.
 *
 * A member is a number, and `parents[number & MASK]` is its parent. A root is its own parent, and
 * any other is above its parent, so every walk goes down and ends. The set with 0 as its root
 * needs no entry.
 */
#pragma once

#include "gpu/kernels/launch.cuh"

/* If `a` was no root, it has two parents now and keeps the lower: what is left is to unite those.
 */
template <uint32_t MASK> DEVICE void sets_unite(uint32_t *parents, uint32_t a, uint32_t b)
{
    while (a != b) {
        const uint32_t high = max(a, b);
        b = min(a, b);
        a = atomicMin(&parents[high & MASK], b);
        if (a == high)
            return;
    }
}

/*
 * For when nothing is being united. The member's link follows the walk, so if every member walks
 * at once, the steps double in length.
 */
template <uint32_t MASK, typename Read>
DEVICE uint32_t sets_root(uint32_t *parents, uint32_t member, Read read)
{
    uint32_t *link = &parents[member & MASK];
    uint32_t ancestor = read(link);
    while (ancestor != 0) {
        const uint32_t next = read(&parents[ancestor & MASK]);
        if (next == ancestor)
            break;
        ancestor = next;
        atomicMin(link, ancestor);
    }
    return ancestor;
}
