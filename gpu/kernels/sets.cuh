/*
 * Union-find: disjoint sets that many threads unite at once, without locks.
 *
 * A member is a number, and `parents[SLOT(number)]` is its parent. A root is its own parent, and
 * any other member is greater than its parent, so every walk ends. The set with 0 as its root
 * needs no entry.
 */
#pragma once

#include "gpu/kernels/launch.cuh"

/* Links the higher member to the lower. If it had a parent already, unites that with the lower. */
template <uint32_t SLOT(uint32_t)> DEVICE void sets_unite(uint32_t *parents, uint32_t a, uint32_t b)
{
    while (a != b) {
        const uint32_t high = max(a, b);
        b = min(a, b);
        a = atomicMin(&parents[SLOT(high)], b);
        if (a == high)
            return;
    }
}

/* A volatile read, because other threads are changing the same links. */
DEVICE uint32_t sets_read(const volatile uint32_t *link)
{
    return *link;
}

/*
 * Path compression by pointer jumping, for when nothing is being united. Each step is stored at
 * once, so if every member does this together, the steps double in length.
 */
template <uint32_t SLOT(uint32_t)> DEVICE void sets_shorten(uint32_t *parents, uint32_t member)
{
    uint32_t *link = &parents[SLOT(member)];
    for (uint32_t parent = *link; parent != 0;) {
        const uint32_t next = sets_read(&parents[SLOT(parent)]);
        if (next == parent)
            return;
        parent = next;
        atomicMin(link, parent);
    }
}

/* Finds a member's root. No link may change meanwhile. */
template <uint32_t SLOT(uint32_t)>
DEVICE uint32_t sets_root(const uint32_t *parents, uint32_t member)
{
    while (member != 0 && parents[SLOT(member)] != member)
        member = parents[SLOT(member)];
    return member;
}
