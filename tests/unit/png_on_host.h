/* Runs the PNG kernels without a GPU. */
#pragma once

struct png_decoding;
struct png_encoding;

void host_run_png_decoder(const struct png_decoding *job);
void host_run_png_encoder(const struct png_encoding *job);
