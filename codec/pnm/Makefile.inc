librasterd_a_SOURCES += codec/pnm/format.c codec/pnm/write.c
helper_sources += codec/pnm/read.c
