librasterd_a_SOURCES += \
	codec/palette/choose.c codec/palette/choose.h \
	codec/palette/dither.c codec/palette/dither.h \
	codec/palette/palette.c codec/palette/palette.h \
	codec/palette/reduce.c codec/palette/reduce.h
