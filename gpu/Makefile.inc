librasterd_a_SOURCES += gpu/gpu.h gpu/absent.c
if HAVE_CUDA
include gpu/kernels/Makefile.inc
endif

# Automake tracks no headers for .cu files, so nvcc writes the lists.
SUFFIXES = .cu
.cu.o:
	$(AM_V_GEN)$(NVCC) -I$(srcdir) $(AM_NVCCFLAGS) $(NVCCFLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<
cuda_dependencies = $(wildcard gpu/*.d gpu/*/*.d bench/*.d)
-include $(cuda_dependencies)
CLEANFILES += $(cuda_dependencies)
