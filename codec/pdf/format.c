#include "codec/reader.h"
#include "config.h"

extern const struct reader pdf_reader IN_HELPER;

/* Viewers look this far for the signature, and some programs write other bytes before it. */
static bool recognizes(struct bytes file)
{
    return file.size > 0 && memmem(file.data, min_size(file.size, 1024), "%PDF-", 5);
}

const struct format pdf_format = {
    .name = "pdf",
    .extension = "pdf",
    .media_type = "application/pdf",
    .recognizes = recognizes,
    .lacks_signature = true,
    .readable = HAVE_PDF,
    .reader = &pdf_reader,
    .reader_ms = 10,
    .helper = "rasterd-pdf",
    .is_document = true,
    .heeds_scale = true,
    .successor = &png_format,
};
