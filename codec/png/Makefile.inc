librasterd_a_SOURCES += \
	codec/png/chunks.c codec/png/chunks.h \
	codec/png/deflate.c codec/png/deflate.h \
	codec/png/isal.c \
	codec/png/libpng.c \
	codec/png/pixels.h \
	codec/png/read.c \
	codec/png/run_deflate.c codec/png/run_deflate.h \
	codec/png/unfilter.c codec/png/unfilter.h

# unfilter.c passes wide vectors, but only between functions that are inlined.
AM_CFLAGS += -Wno-psabi
