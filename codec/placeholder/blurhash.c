/* BlurHash, as https://github.com/woltapp/blurhash/blob/master/Algorithm.md defines it. */
#include <math.h>

#include "codec/placeholder/placeholder.h"
#include "image/color.h"

enum {
    ACROSS = 4,
    DOWN = 3,
    LENGTH = 4 + 2 * ACROSS * DOWN
};

static char *put_base83(char *text, int value, int digits)
{
    static const char alphabet[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                   "#$%*+,-.:;=?@[]^_{|}~";
    for (int i = digits - 1; i >= 0; i--, value /= 83)
        text[i] = alphabet[value % 83];
    return text + digits;
}

static int level_of(double light)
{
    return clamp_int((int)(255 * linear_to_srgb(light) + 0.5), 0, 255);
}

static double ac_term(const struct terms *terms, int index)
{
    return 2 * terms->at[index / ACROSS][index % ACROSS];
}

static void write_hash(const struct terms *terms, char *text)
{
    double largest = 0;
    int mean = 0;
    for (int c = 0; c < 3; c++) {
        mean = mean << 8 | level_of(terms[c].at[0][0]);
        for (int i = 1; i < ACROSS * DOWN; i++)
            largest = fmax(largest, fabs(ac_term(&terms[c], i)));
    }
    const int range = clamp_int((int)floor(largest * 166 - 0.5), 0, 82);
    text = put_base83(text, ACROSS - 1 + 9 * (DOWN - 1), 1);
    text = put_base83(text, range, 1);
    text = put_base83(text, mean, 4);
    for (int i = 1; i < ACROSS * DOWN; i++) {
        int color = 0;
        for (int c = 0; c < 3; c++) {
            const double share = ac_term(&terms[c], i) * 166 / (range + 1);
            const double level = floor(9 * copysign(sqrt(fabs(share)), share) + 9.5);
            color = 19 * color + clamp_int((int)level, 0, 18);
        }
        text = put_base83(text, color, 2);
    }
}

static enum verdict encode(const struct encoding *encoding)
{
    const struct image image = encoding->frames[0];
    struct plane *plane = placeholder_planes(encoding, 1);
    if (!plane)
        return VERDICT_FAILED;
    double lights[256];
    for (int level = 0; level < 256; level++)
        lights[level] = srgb_to_linear(level / 255.0);

    struct terms terms[3];
    for (int c = 0; c < 3; c++) {
        for (int y = 0; y < image.height; y++) {
            const uint8_t *samples = image_row(image, y) + c % image.channels;
            for (int x = 0; x < image.width; x++, samples += image.channels)
                plane->at[y][x] = lights[*samples];
        }
        terms[c] = placeholder_transform(plane, ACROSS, DOWN, 0);
    }
    char text[LENGTH];
    write_hash(terms, text);
    return done_or_failed(buffer_append(encoding->out, text, LENGTH, encoding->error));
}

static const struct encoder encoder = {
    .name = "rasterd", .takes = placeholder_takes, .start = encode};

const struct format blurhash_format = {
    .name = "blurhash",
    .extension = "txt",
    .media_type = "text/plain",
    .encoders = {&encoder},
    .max_side = PLACEHOLDER_SIDE,
    .is_placeholder = true,
};
