librasterd_a_SOURCES += codec/svg/format.c codec/svg/root.c codec/svg/root.h

if HAVE_SVG
pkglibexec_PROGRAMS += rasterd-svg
rasterd_svg_SOURCES = $(document_sources) codec/svg/read.c
rasterd_svg_LDADD = $(serving_libs) $(SVG_LIBS)
endif
