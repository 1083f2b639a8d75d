librasterd_a_SOURCES += codec/gif/format.c

if HAVE_GIF
librasterd_a_SOURCES += codec/gif/animation.c codec/gif/animation.h codec/gif/write.c
helper_sources += codec/gif/read.c
endif
