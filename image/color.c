#include "image/color.h"

#include <math.h>
#include <pthread.h>

static uint8_t table[LINEAR_LEVELS];

double srgb_to_linear(double signal)
{
    return signal <= 0.04045 ? signal / 12.92 : pow((signal + 0.055) / 1.055, 2.4);
}

double linear_to_srgb(double light)
{
    return light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

static void tabulate(void)
{
    for (int i = 0; i < LINEAR_LEVELS; i++)
        table[i] = (uint8_t)lround(255 * linear_to_srgb(i / (LINEAR_LEVELS - 1.0)));
}

const uint8_t *srgb_from_linear(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tabulate);
    return table;
}
