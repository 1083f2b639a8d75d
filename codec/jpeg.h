/* What reading and writing through libjpeg-turbo have in common. */
#pragma once

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#include "codec/jpeg_scan.h"

/* libjpeg leaves a failed call by longjmp() to `escape`. */
struct jpeg_failure {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
};

struct jpeg_error_mgr *jpeg_catch_errors(struct jpeg_failure *failure);

void jpeg_describe_component(const jpeg_component_info *info, JQUANT_TBL *const *quantizers,
                             JHUFF_TBL *const *dc, JHUFF_TBL *const *ac,
                             struct jpeg_component *component);
