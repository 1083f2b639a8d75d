librasterd_a_SOURCES += \
	codec/jpeg/adaptive.h \
	codec/jpeg/adaptive_tables.c codec/jpeg/adaptive_tables.h \
	codec/jpeg/avx2/avx2.h \
	codec/jpeg/avx2_decoder.c \
	codec/jpeg/band.c codec/jpeg/band.h \
	codec/jpeg/bits.c codec/jpeg/bits.h \
	codec/jpeg/dct.h \
	codec/jpeg/format.c \
	codec/jpeg/grid.c codec/jpeg/grid.h \
	codec/jpeg/header.c codec/jpeg/header.h \
	codec/jpeg/huffman.c codec/jpeg/huffman.h \
	codec/jpeg/library.c codec/jpeg/library.h \
	codec/jpeg/markers.c codec/jpeg/markers.h \
	codec/jpeg/progressive.c codec/jpeg/progressive.h \
	codec/jpeg/reduce.h \
	codec/jpeg/scan.h \
	codec/jpeg/tags.c codec/jpeg/tags.h \
	codec/jpeg/write.c \
	codec/jpeg/ycbcr.h
helper_sources += codec/jpeg/library_reduce.c codec/jpeg/library_reduce.h codec/jpeg/read.c

if X86_64
librasterd_a_SOURCES += \
	codec/jpeg/avx2/batch.c codec/jpeg/avx2/batch.h \
	codec/jpeg/avx2/coder.c codec/jpeg/avx2/coder.h \
	codec/jpeg/avx2/decode.c codec/jpeg/avx2/encode.c \
	codec/jpeg/avx2/forward.c codec/jpeg/avx2/forward.h \
	codec/jpeg/avx2/inverse.c codec/jpeg/avx2/inverse.h \
	codec/jpeg/avx2/rgb.c codec/jpeg/avx2/rgb.h \
	codec/jpeg/avx2/sequential.c codec/jpeg/avx2/sequential.h \
	codec/jpeg/avx2/vector.h \
	codec/jpeg/avx2/ycc.c codec/jpeg/avx2/ycc.h
else
librasterd_a_SOURCES += codec/jpeg/avx2/absent.c
endif
