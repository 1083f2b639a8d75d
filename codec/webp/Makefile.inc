librasterd_a_SOURCES += codec/webp/format.c

if HAVE_WEBP
librasterd_a_SOURCES += codec/webp/write.c codec/webp/write.h codec/webp/write_frame.c
helper_sources += codec/webp/read.c
endif
