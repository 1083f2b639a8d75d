librasterd_a_SOURCES += \
	image/buffer.c image/buffer.h \
	image/clock.h \
	image/color.c image/color.h \
	image/deadline.c image/deadline.h \
	image/error.c image/error.h \
	image/exact_size.h \
	image/image.h \
	image/layout.h \
	image/lock.h \
	image/pages.h \
	image/pool.c image/pool.h \
	image/portable.h \
	image/transform.h \
	image/vector_level.h
