librasterd_a_SOURCES += codec/ico/format.c

if HAVE_ICO
helper_sources += codec/ico/read.c
endif
