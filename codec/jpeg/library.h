/* What reading and writing through libjpeg-turbo have in common. */
#pragma once

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#include "codec/jpeg/scan.h"

enum {
    JPEG_ROWS = 16 /* Rows that are passed at a time: the height of most MCUs. */
};

/* libjpeg leaves a failed call by longjmp() to `escape`. */
struct jpeg_failure {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    bool explained; /* We left by jpeg_give_up(), having set the error ourselves. */
};

struct jpeg_error_mgr *jpeg_catch_errors(struct jpeg_failure *failure);
_Noreturn void jpeg_give_up(struct jpeg_failure *failure);

/* Points to the next rows from `first` on, and returns how many there are. */
JDIMENSION jpeg_list_rows(struct image image, JDIMENSION first, JSAMPROW rows[JPEG_ROWS]);
