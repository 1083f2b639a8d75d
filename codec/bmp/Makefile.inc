librasterd_a_SOURCES += codec/bmp/format.c
helper_sources += codec/bmp/read.c
