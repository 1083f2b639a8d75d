if HAVE_NVDEC
gpu_host_sources += \
	gpu/codec/heif/coder.c \
	gpu/codec/heif/decoders.c gpu/codec/heif/decoders.h \
	gpu/codec/heif/library.h \
	gpu/codec/heif/picture.c gpu/codec/heif/picture.h \
	gpu/codec/heif/placing.h
gpu_kernel_sources += gpu/codec/heif/library.c gpu/codec/heif/place.cu
endif
