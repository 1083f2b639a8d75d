librasterd_a_SOURCES += codec/pdf/format.c

if HAVE_PDF
pkglibexec_PROGRAMS += rasterd-pdf
rasterd_pdf_SOURCES = $(document_sources) codec/pdf/read.c
rasterd_pdf_LDADD = $(serving_libs) $(PDF_LIBS)
endif
