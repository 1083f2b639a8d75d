#include "codec/jpeg/library.h"

static void escape(j_common_ptr codec)
{
    longjmp(((struct jpeg_failure *)codec->err)->escape, 1);
}

static void stay_silent(j_common_ptr codec)
{
    (void)codec;
}

struct jpeg_error_mgr *jpeg_catch_errors(struct jpeg_failure *failure)
{
    jpeg_std_error(&failure->manager);
    failure->manager.error_exit = escape;
    failure->manager.output_message = stay_silent;
    return &failure->manager;
}

void jpeg_give_up(struct jpeg_failure *failure)
{
    failure->explained = true;
    longjmp(failure->escape, 1);
}

JDIMENSION jpeg_list_rows(struct image image, JDIMENSION first, JSAMPROW rows[JPEG_ROWS])
{
    const int count = min_int(JPEG_ROWS, image.height - (int)first);
    for (int i = 0; i < count; i++)
        rows[i] = image_row(image, (int)first + i);
    return (JDIMENSION)count;
}
