reader_sources += codec/heif/boxes.c codec/heif/boxes.h

if HAVE_AVIF
librasterd_a_SOURCES += codec/heif/avif_write.c
reader_sources += codec/heif/avif_read.c
endif

if HAVE_HEIC
reader_sources += codec/heif/heic_read.c codec/heif/hevc.c codec/heif/hevc.h
endif
