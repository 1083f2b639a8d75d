librasterd_a_SOURCES += \
	codec/binary.h \
	codec/codec.h codec/decode.c codec/encode.c \
	codec/color/cache.c \
	codec/color/profile.c codec/color/profile.h \
	codec/color/samples.c codec/color/samples.h \
	codec/color/table.c codec/color/table.h \
	codec/common/canvas.c codec/common/canvas.h \
	codec/common/pixels.c codec/common/pixels.h \
	codec/common/stb_write.c \
	codec/format.c codec/format.h \
	codec/metadata/exif.c codec/metadata/metadata.h codec/metadata/xmp.c \
	codec/reader.c codec/reader.h \
	codec/sandbox/pool.c codec/sandbox/pool.h \
	codec/sandbox/protocol.c codec/sandbox/protocol.h \
	codec/sandbox/read.c \
	codec/sniff.c codec/sniff.h \
	codec/writer.h

# The helper, in which libraries read uploads. It links no CUDA.
pkglibexec_PROGRAMS = rasterd-decoder
rasterd_decoder_SOURCES = codec/sandbox/main.c codec/sandbox/confine.c codec/sandbox/confine.h \
	codec/common/stb_read.c $(reader_sources)
rasterd_decoder_LDADD = librasterd.a $(HELPER_LIBS) $(GLIB_LIBS) -lm
AM_CPPFLAGS += -DHELPER_DIR='"$(pkglibexecdir)"'

# A format adds what only the helper links to this list, and the rest to librasterd_a_SOURCES.
reader_sources = codec/common/lzw.c codec/common/lzw.h

include codec/bmp/Makefile.inc
include codec/gif/Makefile.inc
include codec/heif/Makefile.inc
include codec/jpeg/Makefile.inc
include codec/png/Makefile.inc
include codec/pnm/Makefile.inc
include codec/tga/Makefile.inc
include codec/tiff/Makefile.inc
include codec/webp/Makefile.inc
