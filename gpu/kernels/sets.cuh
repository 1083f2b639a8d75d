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

/* For when all uniting is done. It halves the path on its way, which speeds the other threads up.
 */
template <uint32_t MASK, typename Read>
DEVICE uint32_t sets_root(uint32_t *parents, uint32_t member, Read read)
{
    uint32_t *behind = NULL;
    while (member != 0) {
        uint32_t *link = &parents[member & MASK];
        const uint32_t parent = read(link);
        if (parent == member)
            break;
        if (behind)
            atomicMin(behind, parent);
        behind = link;
        member = parent;
    }
    return member;
}
