librasterd_a_SOURCES += codec/webp/format.c

if HAVE_WEBP
librasterd_a_SOURCES += codec/webp/write.c
helper_sources += codec/webp/read.c
endif
