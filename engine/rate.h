/* Counts images, and how many there were in the last few seconds. */
#pragma once

#include <stdint.h>

#include "image/lock.h"

enum {
    RATE_SLOTS = 20
};

struct rate {
    pthread_mutex_t lock;
    uint64_t total;
    int64_t newest_tick;
    uint32_t slots[RATE_SLOTS];
};

#define RATE_INITIALIZER ((struct rate){.lock = BRIEF_LOCK})

void rate_count(struct rate *rate, double now_ms);
double rate_per_second(struct rate *rate, double now_ms);
uint64_t rate_total(struct rate *rate);
