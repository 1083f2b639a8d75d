librasterd_a_SOURCES += \
	codec/png/chunks.c codec/png/chunks.h \
	codec/png/deflate.c codec/png/deflate.h \
	codec/png/filter.h \
	codec/png/few_colors.c codec/png/few_colors.h \
	codec/png/format.c \
	codec/png/header.c codec/png/header.h \
	codec/png/isal.c codec/png/isal.h \
	codec/png/metadata.c \
	codec/png/palette.c codec/png/palette.h \
	codec/png/run_deflate.c codec/png/run_deflate.h \
	codec/png/text.c codec/png/text.h \
	codec/png/unfilter.c codec/png/unfilter.h \
	codec/png/write.c codec/png/write.h
helper_sources += codec/png/checksums.c codec/png/checksums.h \
	codec/png/libpng.c codec/png/libpng.h codec/png/read.c

# unfilter.c passes wide vectors, but only between functions that are inlined.
AM_CFLAGS += -Wno-psabi
