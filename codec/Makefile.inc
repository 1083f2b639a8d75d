librasterd_a_SOURCES += \
	codec/binary.h \
	codec/canvas.c codec/canvas.h \
	codec/codec.h codec/decode.c codec/encode.c \
	codec/color_table.c codec/color_table.h \
	codec/confined.c codec/helpers.c codec/helpers.h codec/protocol.c codec/protocol.h \
	codec/format.c codec/format.h \
	codec/metadata.h codec/exif.c codec/xmp.c \
	codec/pixels.c codec/pixels.h \
	codec/png_chunks.c codec/png_chunks.h codec/png_read.c \
	codec/png_deflate.c codec/png_deflate.h codec/run_deflate.c codec/run_deflate.h \
	codec/png_pixels.h codec/png_common.c codec/png_libpng.c \
	codec/png_unfilter.c codec/png_unfilter.h \
	codec/pnm_write.c \
	codec/profile.c codec/profile.h codec/profile_cache.c \
	codec/reader.c codec/reader.h \
	codec/samples.c codec/samples.h \
	codec/sniff.c codec/sniff.h \
	codec/stb_write.c \
	codec/writer.h

# png_unfilter.c passes wide vectors, but only between functions that are inlined.
AM_CFLAGS += -Wno-psabi

# The confined program that reads every format but JPEG and PNG. It links no CUDA.
pkglibexec_PROGRAMS = rasterd-decoder
rasterd_decoder_SOURCES = \
	codec/helper/helper.h codec/helper/main.c codec/helper/sandbox.c \
	codec/helper/boxes.c codec/helper/boxes.h codec/helper/lzw.c codec/helper/lzw.h \
	codec/helper/bmp.c codec/helper/pnm.c codec/helper/stb.c codec/helper/tga.c
rasterd_decoder_LDADD = librasterd.a $(HELPER_LIBS) $(GLIB_LIBS) -lm
AM_CPPFLAGS += -DHELPER_DIR='"$(pkglibexecdir)"'

if HAVE_WEBP
librasterd_a_SOURCES += codec/webp_write.c
rasterd_decoder_SOURCES += codec/helper/webp.c
endif
if HAVE_AVIF
librasterd_a_SOURCES += codec/avif_write.c
rasterd_decoder_SOURCES += codec/helper/avif.c
endif
if HAVE_TIFF
librasterd_a_SOURCES += codec/tiff_file.c codec/tiff_file.h codec/tiff_write.c
rasterd_decoder_SOURCES += codec/helper/tiff.c codec/helper/tiff_blocks.c \
	codec/helper/tiff_samples.c codec/helper/tiff.h
endif
if HAVE_GIF
librasterd_a_SOURCES += codec/gif_write.c codec/palette.c codec/palette.h
rasterd_decoder_SOURCES += codec/helper/gif.c
endif
if HAVE_HEIC
rasterd_decoder_SOURCES += codec/helper/heic.c codec/helper/hevc.c codec/helper/hevc.h
endif
