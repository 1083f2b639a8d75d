/* What each format's writer offers. */
#pragma once

#include "codec/codec.h"

/* One call to a writer. The frames fit the format. */
struct writing {
    const struct image *frames;
    int frame_count;
    const struct frame *timing; /* Of each frame. */
    int plays;
    const struct encode_options *options;
    struct metadata metadata;
    struct pool *pool; /* For scratch memory. */
    struct buffer *out;
    struct error *error;
    const char **encoder; /* Already named, unless the writer has several. */
};

bool write_jpeg(const struct writing *writing);
bool write_png(const struct writing *writing);
bool write_webp(const struct writing *writing);
bool write_avif(const struct writing *writing);
bool write_tiff(const struct writing *writing);
bool write_bmp(const struct writing *writing);
bool write_tga(const struct writing *writing);
bool write_pnm(const struct writing *writing);
bool write_gif(const struct writing *writing);

/* Fails unless all frames have one size. */
bool writing_check_animation(const struct writing *writing);

/* Returns false, having named the format and the library's reason. */
bool writing_failed(const struct writing *writing, const char *cause);

/* `image` with `channels` and no gaps between rows. Its pixels are NULL on failure. */
struct image writing_repack(const struct writing *writing, struct image image, int channels);
