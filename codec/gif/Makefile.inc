if HAVE_GIF
librasterd_a_SOURCES += codec/gif/palette.c codec/gif/palette.h codec/gif/write.c
reader_sources += codec/gif/read.c
endif
