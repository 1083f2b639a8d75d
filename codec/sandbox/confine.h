/* rasterd-decoder: the program in which every format but JPEG and PNG is read. */
#pragma once

#include "codec/reader.h"

/* Here the pages start out zeroed, so a reader may leave what is missing unwritten. */
extern const struct reader avif_reader, bmp_reader, gif_reader, heic_reader, pnm_reader, tga_reader,
    tiff_reader, webp_reader;

/* Takes away files, the network, new processes and every other call that no decoder needs. */
bool sandbox_enter(struct error *error);

/* Has stb_image read `start` and then `rest` as one file, of the size of `image`. */
bool stb_decode(const struct reading *reading, struct bytes start, struct bytes rest,
                struct image image);
