if HAVE_NPP
benchmark_programs += bench/kernel-times
bench_kernel_times_SOURCES = bench/kernels/cases.c bench/kernels/cases.h bench/kernels/main.c \
	$(trial_sources)
bench_kernel_times_LDADD = $(LDADD) $(NPP_LIBS)
endif
