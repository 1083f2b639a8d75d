librasterd_a_SOURCES += codec/heif/avif_write.h codec/heif/format.c codec/heif/format.h \
	codec/heif/fixed_matrix.h \
	codec/heif/hevc_parameters.c codec/heif/hevc_parameters.h \
	codec/heif/outline.c codec/heif/outline.h codec/heif/placement.h

if HAVE_HEIF
helper_sources += \
	codec/heif/assembly.c codec/heif/assembly.h \
	codec/heif/bits.h \
	codec/heif/bitstream.c codec/heif/bitstream.h \
	codec/heif/boxes.c codec/heif/boxes.h \
	codec/heif/coded.c codec/heif/coded.h \
	codec/heif/composition.c codec/heif/composition.h \
	codec/heif/convert.c codec/heif/convert.h \
	codec/heif/decoder.h \
	codec/heif/hevc_headers.c codec/heif/hevc_headers.h \
	codec/heif/hevc_units.c codec/heif/hevc_units.h \
	codec/heif/items.c codec/heif/items.h \
	codec/heif/matrix.c codec/heif/matrix.h \
	codec/heif/outliner.c codec/heif/outliner.h \
	codec/heif/overlay.c codec/heif/overlay.h \
	codec/heif/paint.c codec/heif/paint.h \
	codec/heif/read.c \
	codec/heif/tiles.c codec/heif/tiles.h \
	codec/heif/tracks.c codec/heif/tracks.h
endif

if HAVE_AVIF
helper_sources += codec/heif/av1.c codec/heif/avif_write.c \
	codec/heif/edit_list.c codec/heif/edit_list.h
endif

if HAVE_HEIC
helper_sources += codec/heif/hevc.c codec/heif/hevc_picture.c codec/heif/hevc_picture.h
endif
