librasterd_a_SOURCES += \
	codec/binary.h \
	codec/choice.c codec/choice.h \
	codec/codec.h codec/probe.c \
	codec/coder.h codec/decode.c codec/encode.c \
	codec/color/cache.c codec/color/profile.h \
	codec/color/samples.c codec/color/samples.h \
	codec/color/table.c codec/color/table.h \
	codec/common/content.c codec/common/content.h \
	codec/common/pixels.c codec/common/pixels.h \
	codec/common/stb_write.c codec/common/stb_write.h \
	codec/encoding.c codec/encoding.h \
	codec/format.h codec/formats.c \
	codec/metadata/exif.c codec/metadata/exif_copy.c \
	codec/metadata/exif_structure.c codec/metadata/exif_structure.h \
	codec/metadata/photoshop.c codec/metadata/xmp.c \
	codec/metadata/metadata.c codec/metadata/metadata.h \
	codec/reader.c codec/reader.h \
	codec/sandbox/call.c codec/sandbox/call.h \
	codec/sandbox/color.c codec/sandbox/color.h \
	codec/sandbox/pool.c codec/sandbox/pool.h \
	codec/sandbox/process.c codec/sandbox/process.h \
	codec/sandbox/protocol.c codec/sandbox/protocol.h \
	codec/sandbox/read.c codec/sandbox/read.h \
	codec/sandbox/write.c codec/sandbox/write.h \
	codec/sniff.c codec/sniff.h

# What only the helper links. Each format adds its reader here.
helper_sources = \
	codec/common/canvas.c codec/common/canvas.h \
	codec/common/lzw.c codec/common/lzw.h

# What every helper program links.
serving_sources = \
	codec/color/lcms.c codec/color/lcms.h \
	codec/sandbox/confine.c codec/sandbox/confine.h \
	codec/sandbox/orders.c codec/sandbox/orders.h \
	codec/sandbox/serve.c codec/sandbox/serve.h
serving_libs = librasterd.a $(SERVING_LIBS) $(CODEC_LIBS) $(GLIB_LIBS) -lm

pkglibexec_PROGRAMS = rasterd-decoder
rasterd_decoder_SOURCES = $(helper_sources) $(serving_sources) \
	codec/common/stb_read.c codec/common/stb_read.h \
	codec/sandbox/main.c
rasterd_decoder_LDADD = $(serving_libs) $(HELPER_LIBS)
AM_CPPFLAGS += -DHELPER_DIR='"$(pkglibexecdir)"'

include codec/bmp/Makefile.inc
include codec/document/Makefile.inc
include codec/gif/Makefile.inc
include codec/heif/Makefile.inc
include codec/ico/Makefile.inc
include codec/jpeg/Makefile.inc
include codec/jxl/Makefile.inc
include codec/npy/Makefile.inc
include codec/pdf/Makefile.inc
include codec/palette/Makefile.inc
include codec/placeholder/Makefile.inc
include codec/png/Makefile.inc
include codec/pnm/Makefile.inc
include codec/raw/Makefile.inc
include codec/svg/Makefile.inc
include codec/tga/Makefile.inc
include codec/tiff/Makefile.inc
include codec/webp/Makefile.inc
