#include "codec/jpeg/library_reduce.h"

#include "codec/jpeg/grid.h"
#include "codec/jpeg/reduce.h"

static int block_size(const jpeg_component_info *component)
{
#if JPEG_LIB_VERSION >= 70
    return component->DCT_h_scaled_size;
#else
    return component->DCT_scaled_size;
#endif
}

static void drop_frequencies(const jpeg_component_info *component)
{
    for (int i = 0; i < DCTSIZE2; i++)
        if (!size_keeps_coefficient(block_size(component), i))
            component->quant_table->quantval[i] = 0;
}

static void replace_block_padding(const jpeg_component_info *component, struct coverage coverage,
                                  JBLOCK block)
{
    int values[DCTSIZE2];
    for (int i = 0; i < DCTSIZE2; i++)
        values[i] = block[i];
    replace_padding(values, component->quant_table->quantval, coverage, block_size(component));
    for (int i = 0; i < DCTSIZE2; i++)
        block[i] = (JCOEF)(size_keeps_coefficient(block_size(component), i) ? values[i] : 0);
}

static void replace_component_padding(j_decompress_ptr jpeg, const jpeg_component_info *component,
                                      jvirt_barray_ptr blocks)
{
    const int width =
        divide_up((int)jpeg->image_width * component->h_samp_factor, jpeg->max_h_samp_factor);
    const int height =
        divide_up((int)jpeg->image_height * component->v_samp_factor, jpeg->max_v_samp_factor);
    for (int y = 0; 8 * y < height; y++) {
        JBLOCKROW row =
            *jpeg->mem->access_virt_barray((j_common_ptr)jpeg, blocks, (JDIMENSION)y, 1, TRUE);
        for (int x = 0; 8 * x < width; x++) {
            const struct coverage coverage = block_coverage(width, height, x, y);
            if (padding_would_show(coverage, block_size(component)))
                replace_block_padding(component, coverage, row[x]);
        }
    }
}

/* Only in its buffered-image mode does libjpeg let us at the coefficients before it uses them. */
static void start_buffered(j_decompress_ptr jpeg)
{
    jpeg->buffered_image = TRUE;
    jpeg_start_decompress(jpeg);
    const int end = jpeg_has_multiple_scans(jpeg) ? JPEG_REACHED_EOI : JPEG_SCAN_COMPLETED;
    while (jpeg_consume_input(jpeg) != end)
        jpeg->progress->progress_monitor((j_common_ptr)jpeg);

    jvirt_barray_ptr *blocks = jpeg_read_coefficients(jpeg);
    for (int i = 0; i < jpeg->num_components; i++) {
        if (!jpeg->comp_info[i].quant_table) /* No scan had this component. */
            continue;
        replace_component_padding(jpeg, &jpeg->comp_info[i], blocks[i]);
        drop_frequencies(&jpeg->comp_info[i]);
    }
    jpeg_start_output(jpeg, jpeg->input_scan_number);
}

/* libjpeg gives each component a copy of its table as it starts, unless it has one. */
static void preset_tables(j_decompress_ptr jpeg)
{
    jpeg_calc_output_dimensions(jpeg);
    for (int i = 0; i < jpeg->num_components; i++) {
        jpeg_component_info *component = &jpeg->comp_info[i];
        const int slot = component->quant_tbl_no;
        if (slot >= NUM_QUANT_TBLS || !jpeg->quant_tbl_ptrs[slot])
            continue;
        component->quant_table = jpeg_alloc_quant_table((j_common_ptr)jpeg);
        *component->quant_table = *jpeg->quant_tbl_ptrs[slot];
        drop_frequencies(component);
    }
}

bool jpeg_keeps_coefficients(j_decompress_ptr jpeg)
{
    const struct shape shape = {(int)jpeg->image_width, (int)jpeg->image_height};
    return jpeg_has_multiple_scans(jpeg) ||
           blocks_have_padding(shape, jpeg->max_h_samp_factor, jpeg->max_v_samp_factor);
}

void jpeg_start_reduced(j_decompress_ptr jpeg)
{
    if (jpeg->scale_denom == 1) {
        jpeg_start_decompress(jpeg);
    } else if (jpeg_keeps_coefficients(jpeg)) {
        start_buffered(jpeg);
    } else {
        preset_tables(jpeg);
        jpeg_start_decompress(jpeg);
    }
}
