librasterd_a_SOURCES += \
	codec/jpeg/band.c codec/jpeg/band.h \
	codec/jpeg/dct.h \
	codec/jpeg/grid.c codec/jpeg/grid.h \
	codec/jpeg/huffman.c codec/jpeg/huffman.h \
	codec/jpeg/library.c codec/jpeg/library.h codec/jpeg/read.c codec/jpeg/write.c \
	codec/jpeg/progressive.c codec/jpeg/progressive.h \
	codec/jpeg/scan.h
