/*
 * The numbers here were fitted together, for the fewest bytes at equal SSIMULACRA2 and PSNR on
 * photos. `scripts/bench --parts compression` shows what a change to them does.
 */
#include "codec/jpeg/adaptive_tables.h"

#include "codec/jpeg/library.h"

/* For luma and for chroma, in 4:2:0. */
static const struct tuning {
    double dc_step, ac_step; /* At a coarseness of 1. The second is extrapolated to frequency 0. */
    double growth;           /* Of the step's logarithm, up to the highest frequency across. */
    double tilt;             /* How much more the quality moves the high frequencies. */
    double bit_price, bit_price_per_contrast; /* In squared steps. */
} tunings[] = {
    {.dc_step = 4.35,
     .ac_step = 5.75,
     .growth = 1.1,
     .tilt = 0.15,
     .bit_price_per_contrast = 0.0076},
    {.dc_step = 2.9, .ac_step = 5, .growth = 1.35, .bit_price = 0.052},
};

/* The factor on the steps that makes a typical photo look as it does with libjpeg's tables. */
static double coarseness_of(int quality)
{
    return pow((double)jpeg_quality_scaling(quality) / jpeg_quality_scaling(80), 0.83);
}

void adaptive_steps(const struct encode_options *options, int component, unsigned steps[64])
{
    /* For luma and for chroma, in which an error matters less when a sample covers fewer pixels. */
    static const double factors[][2] = {[SUBSAMPLING_420] = {1, 1},
                                        [SUBSAMPLING_422] = {0.97, 1.37},
                                        [SUBSAMPLING_444] = {0.92, 1.84}};
    const double factor = factors[options->subsampling][component > 0];
    const struct tuning *tuning = &tunings[component > 0];
    const double coarseness = coarseness_of(options->quality);
    for (int row = 0; row < 8; row++) {
        for (int column = 0; column < 8; column++) {
            const double frequency = hypot(row, column) / 7;
            const double step = (frequency > 0 ? tuning->ac_step : tuning->dc_step) * factor *
                                exp(tuning->growth * pow(frequency, 2.0 / 3)) *
                                pow(coarseness, 1 + tuning->tilt * frequency);
            steps[8 * row + column] = (unsigned)clamp_int((int)lround(step), 1, 255);
        }
    }
}

/* Averaging chroma blurs it, and so does a decoder's interpolation. This gain makes up for both. */
static double sharpening(int pixels_per_sample, int frequency)
{
    return pixels_per_sample == 1 ? 1 : 1 + 0.625 * frequency * frequency / 49;
}

void adaptive_tables_init(struct adaptive_tables *tables, const struct jpeg_scan *scan,
                          int component, int quality)
{
    static const int weights[3][3] = {{Y_PER_RED, Y_PER_GREEN, Y_PER_BLUE},
                                      {CB_PER_RED, CB_PER_GREEN, CB_PER_BLUE},
                                      {CR_PER_RED, CR_PER_GREEN, CR_PER_BLUE}};
    const struct tuning *tuning = &tunings[component > 0];
    /* Near quality 100 the steps cannot shrink any further, so the price falls in their place. */
    const double price_unit =
        pow(STEP_PARTS * fmin(tuning->ac_step * coarseness_of(quality), 1), 2);
    *tables = (struct adaptive_tables){
        .across = component > 0 ? scan->luma_across : 1,
        .down = component > 0 ? scan->luma_down : 1,
        .color_weights = {weights[component][0], weights[component][1], weights[component][2]},
        .center = component > 0 ? 0 : 128 * SAMPLE_UNIT,
        .bit_price = (float)(tuning->bit_price * price_unit),
        .bit_price_per_contrast = (float)(tuning->bit_price_per_contrast * price_unit),
    };

    const struct jpeg_component *described = &scan->components[component];
    for (int i = 0; i < 64; i++) {
        const double gain = sharpening(tables->across, i % 8) * sharpening(tables->down, i / 8);
        tables->scales[i] = (float)(gain * STEP_PARTS / (DCT_GAIN * described->quantizers[i]));
    }
    uint32_t codes[256] = {0};
    huffman_assign_codes(codes, &described->ac);
    for (int i = 0; i < 256; i++)
        tables->lengths[i] = codes[i] % (1 << CODE_LENGTH_BITS);
}
