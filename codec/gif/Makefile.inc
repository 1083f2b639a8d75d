librasterd_a_SOURCES += codec/gif/format.c

if HAVE_GIF
librasterd_a_SOURCES += codec/gif/palette.c codec/gif/palette.h codec/gif/write.c
helper_sources += codec/gif/read.c
endif
