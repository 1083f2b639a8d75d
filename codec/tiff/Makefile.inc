librasterd_a_SOURCES += codec/tiff/format.c

if HAVE_TIFF
librasterd_a_SOURCES += codec/tiff/file.c codec/tiff/file.h codec/tiff/write.c
helper_sources += codec/tiff/blocks.c codec/tiff/read.c codec/tiff/read.h codec/tiff/samples.c
endif
