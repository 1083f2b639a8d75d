librasterd_a_SOURCES += \
	cpu/blend.c \
	cpu/cpu.c cpu/cpu.h \
	cpu/deep.c cpu/deep_map.c cpu/deep_taps.c \
	cpu/edges.c \
	cpu/long_taps.c \
	cpu/lookup.c cpu/lookup.h \
	cpu/map.c \
	cpu/measure.c \
	cpu/median.c \
	cpu/morph.c \
	cpu/pair_loops.h \
	cpu/pairs.c cpu/pairs.h \
	cpu/planes.c cpu/planes.h \
	cpu/steps.h \
	cpu/taps.c \
	cpu/tile.c cpu/tile.h \
	cpu/vector_paths.c cpu/vector_paths.h \
	cpu/warp.c \
	cpu/window.c

if X86_64
librasterd_a_SOURCES += cpu/pairs_x86.c
endif
