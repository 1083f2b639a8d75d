librasterd_a_SOURCES += gpu/chore.h gpu/codec/block.h gpu/gpu.h gpu/intrinsics.h

# What calls CUDA's runtime from C. The tests also build it against a stand-in for that.
gpu_host_sources = \
	gpu/codec/coders.c gpu/codec/coders.h \
	gpu/device.c \
	gpu/lane.c gpu/lane.h \
	gpu/launches.c gpu/launches.h \
	gpu/stream.c gpu/stream.h
gpu_kernel_sources = gpu/codec/block.cuh

include gpu/codec/heif/Makefile.inc
include gpu/codec/jpeg/Makefile.inc
include gpu/codec/npy/Makefile.inc
include gpu/codec/png/Makefile.inc
include gpu/codec/webp/Makefile.inc

if HAVE_CUDA
librasterd_a_SOURCES += $(gpu_host_sources) $(gpu_kernel_sources)
include gpu/kernels/Makefile.inc
else
librasterd_a_SOURCES += gpu/absent.c
endif

# Automake tracks no headers for .cu files, so nvcc writes the lists.
SUFFIXES = .cu
.cu.o:
	$(AM_V_GEN)$(NVCC) -I$(srcdir) $(AM_NVCCFLAGS) $(NVCCFLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<
cuda_dependencies = $(wildcard gpu/*.d gpu/*/*.d gpu/*/*/*.d gpu/*/*/*/*.d bench/*.d)
-include $(cuda_dependencies)
CLEANFILES += $(cuda_dependencies)
