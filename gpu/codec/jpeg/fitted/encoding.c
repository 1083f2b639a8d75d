#include "gpu/codec/jpeg/fitted/encoding.h"

#include "codec/jpeg/scan.h"
#include "image/layout.h"

static const struct fitted_scan sequential[] = {{.component = ALL_COMPONENTS, .last = 63}};

/* The scans that libjpeg writes too. A gray image has those of luma. */
static const struct fitted_scan progression[MAX_FITTED_SCANS] = {
    {.component = ALL_COMPONENTS, .shift = 1},
    {.component = 0, .first = 1, .last = 5, .shift = 2},
    {.component = 2, .first = 1, .last = 63, .shift = 1},
    {.component = 1, .first = 1, .last = 63, .shift = 1},
    {.component = 0, .first = 6, .last = 63, .shift = 2},
    {.component = 0, .first = 1, .last = 63, .shift = 1, .refines = true},
    {.component = ALL_COMPONENTS, .refines = true},
    {.component = 2, .first = 1, .last = 63, .refines = true},
    {.component = 1, .first = 1, .last = 63, .refines = true},
    {.component = 0, .first = 1, .last = 63, .refines = true},
};

static void add_scan(struct fitted_encoding *kernels, struct fitted_scan scan)
{
    const struct kept_blocks *kept = &kernels->kept;
    if (scan.component == ALL_COMPONENTS) {
        scan.blocks = kept->grid.blocks;
    } else {
        scan.blocks_across = component_blocks_across(&kept->grid, kept->shape, scan.component);
        scan.blocks = component_blocks(&kept->grid, kept->shape, scan.component);
    }
    scan.first_strip = kernels->strips;
    kernels->strips += divide_up(scan.blocks, STRIP_BLOCKS);
    kernels->scans[kernels->scan_count++] = scan;
}

static size_t lay_out(struct fitted_encoding *kernels, void *scratch)
{
    struct kept_blocks *kept = &kernels->kept;
    const size_t blocks = (size_t)kept->grid.blocks;
    const size_t strips = (size_t)kernels->strips;
    struct layout layout = {.base = scratch};
    kept->coefficients = layout_add(&layout, blocks * sizeof *kept->coefficients);
    kept->magnitudes = layout_add(&layout, blocks * sizeof *kept->magnitudes);
    kernels->symbols = layout_add(&layout, MAX_FITTED_SCANS * sizeof *kernels->symbols);
    kernels->endings = layout_add(&layout, strips * STRIP_BLOCKS * sizeof *kernels->endings);
    kernels->runs = layout_add(&layout, strips * STRIP_BLOCKS * sizeof *kernels->runs);
    kernels->offsets = layout_add(&layout, strips * STRIP_BLOCKS * sizeof *kernels->offsets);
    kernels->strip_bits = layout_add(&layout, strips * sizeof *kernels->strip_bits);
    kernels->stream = layout_add(&layout, kernels->stream_capacity);
    return layout.size;
}

size_t fitted_encoding_init(struct fitted_encoding *kernels, const struct encoding *encoding,
                            void *scratch)
{
    const struct jpeg_scan sampling = jpeg_sampling_for(encoding);
    *kernels = (struct fitted_encoding){.kept = {sampling.shape, grid_of(&sampling)},
                                        .stream_capacity = jpeg_scan_bytes(encoding)};
    if (kernels->kept.grid.blocks > MAX_FITTED_BLOCKS)
        return 0;
    const bool progressive = encoding->options.progressive;
    const struct fitted_scan *script = progressive ? progression : sequential;
    for (size_t i = 0; i < (progressive ? COUNT_OF(progression) : COUNT_OF(sequential)); i++)
        if (script[i].component < sampling.shape.channels)
            add_scan(kernels, script[i]);
    return lay_out(kernels, scratch);
}
