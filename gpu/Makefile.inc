# What a JPEG kernel's threads do is plain C, which the tests run where there is no CUDA.
librasterd_a_SOURCES += \
	gpu/gpu.h \
	gpu/intrinsics.h \
	gpu/codec/jpeg/decoding.c gpu/codec/jpeg/decoding.h \
	gpu/codec/jpeg/encoding.c gpu/codec/jpeg/encoding.h \
	gpu/codec/jpeg/patch.h \
	gpu/codec/jpeg/piece.h \
	gpu/codec/jpeg/reconstruct.h \
	gpu/codec/jpeg/strip.h \
	gpu/codec/jpeg/tile.h

if HAVE_CUDA
librasterd_a_SOURCES += \
	gpu/device.c \
	gpu/codec/jpeg/coders.c \
	gpu/codec/jpeg/chain.cuh \
	gpu/codec/jpeg/decode.cu \
	gpu/codec/jpeg/encode.cu \
	gpu/codec/jpeg/launch.h \
	gpu/stream.c gpu/stream.h
include gpu/kernels/Makefile.inc
else
librasterd_a_SOURCES += gpu/absent.c
endif

# Automake tracks no headers for .cu files, so nvcc writes the lists.
SUFFIXES = .cu
.cu.o:
	$(AM_V_GEN)$(NVCC) -I$(srcdir) $(AM_NVCCFLAGS) $(NVCCFLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<
cuda_dependencies = $(wildcard gpu/*.d gpu/*/*.d gpu/*/*/*.d bench/*.d)
-include $(cuda_dependencies)
CLEANFILES += $(cuda_dependencies)
