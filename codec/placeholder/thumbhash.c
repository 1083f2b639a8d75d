/* ThumbHash, as https://evanw.github.io/thumbhash/ defines it, in base64. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "codec/placeholder/placeholder.h"

enum {
    LUMINANCE,
    YELLOW_BLUE,
    RED_GREEN,
    ALPHA,
    CHANNELS
};

/* The terms that the hash keeps of one channel: a triangle of the lowest frequencies. */
struct channel {
    double mean, scale;
    double terms[MAX_TERMS * MAX_TERMS];
    int count;
};

/* Filled from each byte's lowest bit. */
struct hash {
    uint8_t bytes[32];
    int bits;
};

static void put_bits(struct hash *hash, double number, int count)
{
    const int value = clamp_int((int)floor(number + 0.5), 0, (1 << count) - 1);
    for (int i = 0; i < count; i++, hash->bits++)
        hash->bytes[hash->bits / 8] |= (uint8_t)((value >> i & 1) << hash->bits % 8);
}

/* Red, green and blue times alpha, and alpha, from 0 to 1. */
static void load_premultiplied(struct image image, int x, int y, double *pixel)
{
    const uint8_t *samples = image_row(image, y) + (size_t)x * (size_t)image.channels;
    pixel[ALPHA] = channels_have_alpha(image.channels) ? samples[image.channels - 1] / 255.0 : 1;
    for (int c = 0; c < 3; c++)
        pixel[c] = pixel[ALPHA] * (1.0 / 255) * samples[image.channels < 3 ? 0 : c];
}

/* Lays the image on its own mean colour. Returns whether any of it is transparent. */
static bool fill_planes(struct image image, struct plane *planes)
{
    double sums[CHANNELS] = {0}, pixel[CHANNELS];
    for (int y = 0; y < image.height; y++) {
        for (int x = 0; x < image.width; x++) {
            load_premultiplied(image, x, y, pixel);
            for (int c = 0; c < CHANNELS; c++)
                sums[c] += pixel[c];
        }
    }
    const double to_mean = sums[ALPHA] > 0 ? 1 / sums[ALPHA] : 0;
    for (int y = 0; y < image.height; y++) {
        for (int x = 0; x < image.width; x++) {
            load_premultiplied(image, x, y, pixel);
            for (int c = 0; c < 3; c++)
                pixel[c] += (1 - pixel[ALPHA]) * sums[c] * to_mean;
            planes[LUMINANCE].at[y][x] = (pixel[0] + pixel[1] + pixel[2]) / 3;
            planes[YELLOW_BLUE].at[y][x] = (pixel[0] + pixel[1]) / 2 - pixel[2];
            planes[RED_GREEN].at[y][x] = pixel[0] - pixel[1];
            planes[ALPHA].at[y][x] = pixel[ALPHA];
        }
    }
    return sums[ALPHA] < image.width * image.height;
}

static struct channel channel_of(const struct plane *plane, int across, int down)
{
    const struct terms terms = placeholder_transform(plane, across, down, 0.5);
    struct channel channel = {.mean = terms.at[0][0]};
    for (int v = 0; v < down; v++) {
        for (int u = v == 0; u * down < across * (down - v); u++) {
            channel.terms[channel.count++] = terms.at[v][u];
            channel.scale = fmax(channel.scale, fabs(terms.at[v][u]));
        }
    }
    return channel;
}

static struct hash hash_of(const struct plane *planes, bool has_alpha)
{
    const int width = planes->width, height = planes->height;
    const double limit = has_alpha ? 5 : 7;
    const int across = max_int((int)lround(limit * width / max_int(width, height)), 1);
    const int down = max_int((int)lround(limit * height / max_int(width, height)), 1);
    const struct channel channels[CHANNELS] = {
        channel_of(&planes[LUMINANCE], max_int(across, 3), max_int(down, 3)),
        channel_of(&planes[YELLOW_BLUE], 3, 3), channel_of(&planes[RED_GREEN], 3, 3),
        has_alpha ? channel_of(&planes[ALPHA], 5, 5) : (struct channel){0}};

    struct hash hash = {0};
    put_bits(&hash, 63 * channels[LUMINANCE].mean, 6);
    put_bits(&hash, 31.5 + 31.5 * channels[YELLOW_BLUE].mean, 6);
    put_bits(&hash, 31.5 + 31.5 * channels[RED_GREEN].mean, 6);
    put_bits(&hash, 31 * channels[LUMINANCE].scale, 5);
    put_bits(&hash, has_alpha, 1);
    put_bits(&hash, width > height ? down : across, 3);
    put_bits(&hash, 63 * channels[YELLOW_BLUE].scale, 6);
    put_bits(&hash, 63 * channels[RED_GREEN].scale, 6);
    put_bits(&hash, width > height, 1);
    if (has_alpha) {
        put_bits(&hash, 15 * channels[ALPHA].mean, 4);
        put_bits(&hash, 15 * channels[ALPHA].scale, 4);
    }
    for (const struct channel *each = channels; each < channels + CHANNELS; each++)
        for (int i = 0; i < each->count; i++)
            put_bits(&hash, each->scale > 0 ? 7.5 + 7.5 * each->terms[i] / each->scale : 0, 4);
    return hash;
}

static enum verdict encode(const struct encoding *encoding)
{
    struct plane *planes = placeholder_planes(encoding, CHANNELS);
    if (!planes)
        return VERDICT_FAILED;
    const struct hash hash = hash_of(planes, fill_planes(encoding->frames[0], planes));
    g_autofree char *text = g_base64_encode(hash.bytes, (size_t)divide_up(hash.bits, 8));
    return done_or_failed(buffer_append(encoding->out, text, strlen(text), encoding->error));
}

static const struct encoder encoder = {
    .name = "rasterd", .takes = placeholder_takes, .start = encode};

const struct format thumbhash_format = {
    .name = "thumbhash",
    .extension = "txt",
    .media_type = "text/plain",
    .encoders = {&encoder},
    .max_side = PLACEHOLDER_SIDE,
    .is_placeholder = true,
    .holds_alpha = true,
};
