if HAVE_WEBP
librasterd_a_SOURCES += codec/webp/write.c
reader_sources += codec/webp/read.c
endif
