# What the helpers for SVG and PDF link.
document_sources = $(serving_sources) \
	codec/document/document.c codec/document/document.h \
	codec/document/fonts.c codec/document/fonts.h \
	codec/document/main.c
