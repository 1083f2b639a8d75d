librasterd_a_SOURCES += codec/pnm/write.c
reader_sources += codec/pnm/read.c
