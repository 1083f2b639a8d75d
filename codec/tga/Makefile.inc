librasterd_a_SOURCES += codec/tga/format.c
helper_sources += codec/tga/read.c
