# What a JPEG kernel's threads do is plain C, which the tests run where there is no CUDA.
librasterd_a_SOURCES += \
	gpu/gpu.h \
	gpu/intrinsics.h \
	gpu/jpeg/decoding.c gpu/jpeg/decoding.h \
	gpu/jpeg/encoding.c gpu/jpeg/encoding.h \
	gpu/jpeg/patch.h \
	gpu/jpeg/piece.h \
	gpu/jpeg/reconstruct.h \
	gpu/jpeg/strip.h \
	gpu/jpeg/tile.h

if HAVE_CUDA
librasterd_a_SOURCES += \
	gpu/device.c \
	gpu/jpeg.c \
	gpu/jpeg/chain.cuh \
	gpu/jpeg/decode.cu \
	gpu/jpeg/encode.cu \
	gpu/jpeg/launch.h \
	gpu/stream.c gpu/stream.h
include gpu/kernels/Makefile.inc
else
librasterd_a_SOURCES += gpu/absent.c
endif

# Automake tracks no headers for .cu files, so nvcc writes the lists.
SUFFIXES = .cu
.cu.o:
	$(AM_V_GEN)$(NVCC) -I$(srcdir) $(AM_NVCCFLAGS) $(NVCCFLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<
cuda_dependencies = $(wildcard gpu/*.d gpu/*/*.d bench/*.d)
-include $(cuda_dependencies)
CLEANFILES += $(cuda_dependencies)
