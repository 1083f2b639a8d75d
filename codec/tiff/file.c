#include "codec/tiff/file.h"

#include "codec/binary.h"
#include "image/portable.h"

static tmsize_t on_read(thandle_t handle, void *to, tmsize_t size)
{
    struct tiff_file *file = handle;
    struct bytes rest = bytes_from(file->content, file->position);
    const size_t count = bytes_take(&rest, to, (size_t)size);
    file->position += count;
    return (tmsize_t)count;
}

static tmsize_t on_write(thandle_t handle, void *from, tmsize_t size)
{
    struct tiff_file *file = handle;
    struct buffer *out = file->out;
    const size_t at = file->position, end = at + (size_t)size;
    struct error ignored;
    if (end > out->size && !buffer_reserve(out, end - out->size, &ignored))
        return -1;
    if (at > out->size)
        memset(out->data + out->size, 0, at - out->size);
    memcpy(out->data + at, from, (size_t)size);
    out->size = max_size(out->size, end);
    file->content = (struct bytes){out->data, out->size};
    file->position += (size_t)size;
    return size;
}

static toff_t on_size(thandle_t handle)
{
    return ((struct tiff_file *)handle)->content.size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    struct tiff_file *file = handle;
    const size_t base = whence == SEEK_CUR   ? file->position
                        : whence == SEEK_END ? on_size(file)
                                             : 0;
    return file->position = base + offset;
}

static int on_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

static int on_map(thandle_t handle, void **data, toff_t *size)
{
    *data = (void *)((struct tiff_file *)handle)->content.data;
    *size = on_size(handle);
    return 1;
}

/* Warnings come with no `context`, and are dropped. */
__attribute__((format(printf, 4, 0))) static int
on_message(TIFF *tiff, void *context, const char *module, const char *format, va_list arguments)
{
    (void)tiff;
    (void)module;
    struct tiff_file *file = context;
    if (file)
        vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
    return 1;
}

TIFF *tiff_open(struct tiff_file *file)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_message, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_message, NULL);
    const char *mode = !file->out ? "r" : file->big_endian ? "wb" : "wl";
    TIFF *tiff = TIFFClientOpenExt("upload", mode, file, on_read, on_write, on_seek, on_close,
                                   on_size, on_map, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
