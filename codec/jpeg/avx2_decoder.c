/* Our own decoder on the host, behind the coders' interface. */
#include "codec/coder.h"
#include "codec/jpeg/avx2/avx2.h"
#include "codec/jpeg/header.h"
#include "codec/jpeg/progressive.h"

static bool takes(const struct decoding *decoding, struct needs *needs)
{
    const struct jpeg_scan *scan = jpeg_scan_of(decoding->picture);
    if (!scan || !jpeg_avx2_available())
        return false;
    needs->heap =
        jpeg_working_bytes(scan->shape) + (scan->progressive ? progressive_scratch_bytes(scan) : 0);
    needs->ms = megapixels(shape_pixels(scan->shape)) *
                (JPEG_DECODE_MS + (scan->progressive ? PROGRESSIVE_READ_MS : 0));
    return true;
}

static enum verdict decode(const struct decoding *decoding)
{
    const struct jpeg_scan scan = progressive_scan_for(decoding);
    return jpeg_avx2_decode(&scan, decoding->reduction.shrink, decoding->frames[0],
                            decoding->deadline)
               ? VERDICT_DONE
               : VERDICT_DECLINED;
}

const struct decoder jpeg_avx2_decoder = {.name = "rasterd", .takes = takes, .start = decode};
