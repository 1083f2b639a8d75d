librasterd_a_SOURCES += \
	codec/placeholder/blurhash.c \
	codec/placeholder/placeholder.c codec/placeholder/placeholder.h \
	codec/placeholder/thumbhash.c
