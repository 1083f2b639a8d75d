librasterd_a_SOURCES += codec/raw/format.c

if HAVE_RAW
pkglibexec_PROGRAMS += rasterd-raw
rasterd_raw_SOURCES = $(serving_sources) codec/sandbox/main.c codec/raw/read.c
rasterd_raw_LDADD = $(serving_libs) $(RAW_LIBS)
endif
