librasterd_a_SOURCES += codec/npy/elements.h codec/npy/format.c codec/npy/tensor.h \
	codec/npy/write.c codec/npy/write.h
