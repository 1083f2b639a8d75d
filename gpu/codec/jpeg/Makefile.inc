# What the kernels' threads do is plain C, which the tests run where there is no CUDA.
librasterd_a_SOURCES += \
	gpu/codec/jpeg/decoding.c gpu/codec/jpeg/decoding.h \
	gpu/codec/jpeg/encoded.h \
	gpu/codec/jpeg/encoding.c gpu/codec/jpeg/encoding.h \
	gpu/codec/jpeg/fitted/encoding.c gpu/codec/jpeg/fitted/encoding.h \
	gpu/codec/jpeg/fitted/kernels.h \
	gpu/codec/jpeg/fitted/quantize.h \
	gpu/codec/jpeg/fitted/runs.h \
	gpu/codec/jpeg/fitted/scans.h \
	gpu/codec/jpeg/fitted/segments.c gpu/codec/jpeg/fitted/segments.h \
	gpu/codec/jpeg/patch.h \
	gpu/codec/jpeg/piece.h \
	gpu/codec/jpeg/progressive/decoding.c gpu/codec/jpeg/progressive/decoding.h \
	gpu/codec/jpeg/progressive/kernels.h \
	gpu/codec/jpeg/reconstruct.h \
	gpu/codec/jpeg/strip.h \
	gpu/codec/jpeg/symbols.h \
	gpu/codec/jpeg/tile.h

gpu_host_sources += gpu/codec/jpeg/coders.c gpu/codec/jpeg/launch.h \
	gpu/codec/jpeg/fitted/coder.c gpu/codec/jpeg/fitted/coder.h \
	gpu/codec/jpeg/progressive/coder.c gpu/codec/jpeg/progressive/coder.h
gpu_kernel_sources += gpu/codec/jpeg/chain.cuh gpu/codec/jpeg/decode.cu gpu/codec/jpeg/encode.cu \
	gpu/codec/jpeg/fitted/encode.cu gpu/codec/jpeg/progressive/decode.cu
