/* Chooses a job's coders for a device, and estimates what the job costs with them. */
#include <assert.h>

#include "engine/attempt.h"
#include "gpu/gpu.h"

/* The launches and the wait that even the smallest job on the GPU pays for. */
static const double gpu_overhead_ms = 0.08;
static const double bus_ms_per_copy = 0.03;
static const double bus_ms_per_megapixel = 0.15;

static struct decoder_choice choose_decoder(const struct decoding *decoding, bool on_gpu, int rank)
{
    const struct format *format = decoding->picture->format;
    const struct decoder *line[CODERS_IN_LINE];
    decoders_line_up(format, on_gpu ? gpu_decoder_for(format) : NULL, line);
    for (struct needs needs;; rank++) {
        assert(rank < CODERS_IN_LINE);
        if (line[rank] && decoder_takes(line[rank], decoding, &needs))
            return (struct decoder_choice){line[rank], rank, needs};
    }
}

static struct encoder_choice choose_encoder(const struct encoding *encoding, bool on_gpu, int rank)
{
    const struct format *format = encoding->options.format;
    const struct encoder *line[CODERS_IN_LINE];
    encoders_line_up(format, on_gpu ? gpu_encoder_for(format) : NULL, line);
    for (struct needs needs;; rank++) {
        assert(rank < CODERS_IN_LINE);
        if (line[rank] && encoder_takes(line[rank], encoding, &needs))
            return (struct encoder_choice){line[rank], rank, needs};
    }
}

static double bus_ms(const struct image *frames, int count)
{
    double ms = count * bus_ms_per_copy;
    for (int i = 0; i < count; i++)
        ms += megapixels(shape_pixels(image_shape(frames[i]))) * bus_ms_per_megapixel;
    return ms;
}

void coders_choose(const struct attempt *attempt, enum device device, struct coders *coders)
{
    const struct job *job = attempt->job;
    const bool on_gpu = device == DEVICE_GPU;
    coders->device = device;
    coders->ms = 0;

    for (int i = 0; i < attempt->input_count; i++) {
        const struct decoding *decoding = &attempt->inputs[i].decoding;
        coders->inputs[i] = choose_decoder(decoding, on_gpu, job->first_decoders[i]);
        coders->ms += coders->inputs[i].needs.ms;
        if (on_gpu && !coders->inputs[i].decoder->finish)
            coders->ms += bus_ms(decoding->frames, decoding->picture->frame_count);
    }
    for (int i = 0; i < job->picture.frame_count; i++) {
        const double work = attempt->plans[i]->work;
        coders->ms += on_gpu ? work / GPU_SPEEDUP + gpu_overhead_ms : work;
    }
    for (int i = 0; i < job->request.output_count; i++) {
        const struct encoding *encoding = &attempt->outputs[i].encoding;
        coders->outputs[i] = choose_encoder(encoding, on_gpu, job->first_encoders[i]);
        coders->ms += coders->outputs[i].needs.ms;
        if (on_gpu && !coders->outputs[i].encoder->finish)
            coders->ms += bus_ms(encoding->frames, encoding->frame_count);
    }
}
