librasterd_a_SOURCES += codec/jxl/format.c codec/jxl/jxl.h

if HAVE_JXL
pkglibexec_PROGRAMS += rasterd-jxl
rasterd_jxl_SOURCES = $(serving_sources) codec/sandbox/main.c codec/jxl/read.c codec/jxl/write.c
rasterd_jxl_LDADD = $(serving_libs) $(JXL_LIBS)
endif
