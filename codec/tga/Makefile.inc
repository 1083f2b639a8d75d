reader_sources += codec/tga/read.c
