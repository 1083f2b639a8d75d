librasterd_a_SOURCES += codec/heif/avif_write.h codec/heif/format.c
helper_sources += codec/heif/boxes.c codec/heif/boxes.h

if HAVE_AVIF
helper_sources += codec/heif/avif_write.c
helper_sources += codec/heif/avif_read.c
endif

if HAVE_HEIC
helper_sources += codec/heif/heic_read.c codec/heif/hevc.c codec/heif/hevc.h
endif
