# What the kernels' thread blocks do is plain C, which the tests run where there is no CUDA.
librasterd_a_SOURCES += \
	gpu/codec/png/adler.h \
	gpu/codec/png/decode/decoding.c gpu/codec/png/decode/decoding.h \
	gpu/codec/png/decode/find.h \
	gpu/codec/png/decode/header.h \
	gpu/codec/png/decode/inflate.h \
	gpu/codec/png/decode/kernels.h \
	gpu/codec/png/decode/matches.h \
	gpu/codec/png/decode/pieces.h \
	gpu/codec/png/decode/planes.h \
	gpu/codec/png/decode/survey.h \
	gpu/codec/png/decode/tokens.h \
	gpu/codec/png/deflate.h \
	gpu/codec/png/encode/bits.h \
	gpu/codec/png/encode/encoding.c gpu/codec/png/encode/encoding.h \
	gpu/codec/png/encode/filters.h \
	gpu/codec/png/encode/huffman.h \
	gpu/codec/png/encode/kernels.h \
	gpu/codec/png/encode/plan.h \
	gpu/codec/png/encode/search.h \
	gpu/codec/png/encode/strips.h \
	gpu/codec/png/encoded.h

gpu_host_sources += gpu/codec/png/coders.c gpu/codec/png/launch.h
gpu_kernel_sources += gpu/codec/png/decode.cu gpu/codec/png/encode.cu
