librasterd_a_SOURCES += \
	gpu/kernels.h \
	gpu/kernels/blend.cu \
	gpu/kernels/canny.cu \
	gpu/kernels/chore.cu \
	gpu/kernels/deep.cu \
	gpu/kernels/gradient.cuh \
	gpu/kernels/launch.cuh \
	gpu/kernels/map.cu \
	gpu/kernels/measure.cu \
	gpu/kernels/rank.cu \
	gpu/kernels/run.cu \
	gpu/kernels/runs.cuh \
	gpu/kernels/sample.cu \
	gpu/kernels/sets.cuh \
	gpu/kernels/sobel.cu \
	gpu/kernels/taps.cu \
	gpu/kernels/taps.cuh \
	gpu/kernels/taps_tensor.cu \
	gpu/kernels/tile.cuh \
	gpu/kernels/window.cu \
	gpu/kernels/words.cuh
