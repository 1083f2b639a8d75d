gpu_host_sources += gpu/codec/npy/chunks.h gpu/codec/npy/coder.c gpu/codec/npy/launch.h
gpu_kernel_sources += gpu/codec/npy/encode.cu
