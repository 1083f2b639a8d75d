reader_sources += codec/bmp/read.c
