librasterd_a_SOURCES += gpu/kernels.h gpu/kernels/run.cu gpu/kernels/launch.cuh \
	gpu/kernels/words.cuh gpu/kernels/runs.cuh gpu/kernels/tile.cuh gpu/kernels/taps.cuh \
	gpu/kernels/blend.cu gpu/kernels/edges.cu gpu/kernels/map.cu gpu/kernels/measure.cu \
	gpu/kernels/rank.cu gpu/kernels/sample.cu gpu/kernels/taps.cu gpu/kernels/taps_tensor.cu \
	gpu/kernels/window.cu
