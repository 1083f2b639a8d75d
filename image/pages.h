/* Faulting in a large buffer 4 KiB at a time can cost more than the work on it. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20
};

/* For memory that is about to be written whole. It is only advice, so it cannot fail. */
static inline void prefer_huge_pages(void *memory, size_t size)
{
    if (size < (size_t)2 * HUGE_PAGE)
        return;
    const size_t lead = (uintptr_t)memory % (size_t)getpagesize();
    madvise((uint8_t *)memory - lead, lead + size, MADV_HUGEPAGE);
}
