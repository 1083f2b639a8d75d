/* Decodes one HEVC picture with libde265. */
#pragma once

#include "codec/heif/hevc_units.h"
#include "codec/heif/paint.h"

/* The planes last until it returns. They come without an nclx. */
typedef enum outcome planes_user(struct planes planes, const void *context);

/* `rough` leaves out the deblocking and SAO filters. One thread is the caller's own. */
enum outcome hevc_decode_picture(struct hevc_units units, int threads, bool rough, planes_user *use,
                                 const void *context);
