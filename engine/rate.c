#include "engine/rate.h"

#include <math.h>

static const double tick_ms = 100;

static void advance(struct rate *rate, double now_ms)
{
    const int64_t tick = (int64_t)(now_ms / tick_ms);
    if (tick - rate->newest_tick > RATE_SLOTS)
        rate->newest_tick = tick - RATE_SLOTS;
    while (rate->newest_tick < tick)
        rate->slots[++rate->newest_tick % RATE_SLOTS] = 0;
}

void rate_count(struct rate *rate, double now_ms)
{
    pthread_mutex_lock(&rate->lock);
    advance(rate, now_ms);
    rate->slots[rate->newest_tick % RATE_SLOTS]++;
    rate->total++;
    pthread_mutex_unlock(&rate->lock);
}

double rate_per_second(struct rate *rate, double now_ms)
{
    double count = 0;
    pthread_mutex_lock(&rate->lock);
    advance(rate, now_ms);
    for (int i = 0; i < RATE_SLOTS; i++)
        count += rate->slots[i];
    pthread_mutex_unlock(&rate->lock);
    return count * 1e3 / ((RATE_SLOTS - 1) * tick_ms + fmod(now_ms, tick_ms));
}

uint64_t rate_total(struct rate *rate)
{
    pthread_mutex_lock(&rate->lock);
    const uint64_t total = rate->total;
    pthread_mutex_unlock(&rate->lock);
    return total;
}
