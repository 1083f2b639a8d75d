librasterd_a_SOURCES += \
	codec/binary.h \
	codec/canvas.c codec/canvas.h \
	codec/codec.h codec/decode.c codec/encode.c \
	codec/format.c codec/format.h \
	codec/jpeg.c codec/jpeg.h codec/jpeg_read.c codec/jpeg_scan.h codec/jpeg_write.c \
	codec/metadata.h codec/exif.c codec/xmp.c \
	codec/png_chunks.c codec/png_chunks.h codec/png_read.c \
	codec/png_pixels.h codec/png_common.c codec/png_libpng.c \
	codec/pnm_write.c \
	codec/profile.c codec/profile.h codec/profile_cache.c \
	codec/reader.c codec/reader.h \
	codec/samples.c codec/samples.h \
	codec/sniff.c codec/sniff.h \
	codec/stb_write.c \
	codec/writer.h
