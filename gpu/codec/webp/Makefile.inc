if HAVE_WEBP
# What the kernels' threads do is plain C, which the tests run where there is no CUDA.
librasterd_a_SOURCES += \
	gpu/codec/webp/adopt.h \
	gpu/codec/webp/boolean.h \
	gpu/codec/webp/chunks.h \
	gpu/codec/webp/costs.h \
	gpu/codec/webp/decisions.h \
	gpu/codec/webp/encoding.c \
	gpu/codec/webp/encoding.h \
	gpu/codec/webp/header.h \
	gpu/codec/webp/masking.h \
	gpu/codec/webp/predict.h \
	gpu/codec/webp/quantize.h \
	gpu/codec/webp/search.h \
	gpu/codec/webp/source.h \
	gpu/codec/webp/stages.h \
	gpu/codec/webp/syntax.h \
	gpu/codec/webp/tables.h \
	gpu/codec/webp/team.h \
	gpu/codec/webp/transform.h \
	gpu/codec/webp/vp8.h \
	gpu/codec/webp/wavefront.h

gpu_host_sources += gpu/codec/webp/coder.c gpu/codec/webp/launch.h
gpu_kernel_sources += gpu/codec/webp/encode.cu
endif
