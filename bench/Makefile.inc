# The programs that only `make benchmarks` builds.
benchmark_programs =

# The tests use the load generator too.
noinst_PROGRAMS += bench/rasterd-load
bench_rasterd_load_SOURCES = \
	bench/load/channel.c bench/load/channel.h \
	bench/load/connection.c bench/load/connection.h \
	bench/load/main.c \
	bench/load/script.c bench/load/script.h \
	bench/must.h
bench_rasterd_load_LDADD = librasterd.a $(SERVER_LIBS) $(GLIB_LIBS) -lm

benchmark_programs += bench/jpeg-times
bench_jpeg_times_SOURCES = bench/jpeg_times.c codec/jpeg/library_reduce.c codec/jpeg/read.c

stream_sources = bench/gpu/stream.c bench/gpu/stream.h
trial_sources = $(stream_sources) bench/gpu/trial.c bench/gpu/trial.h

if HAVE_CUDA
benchmark_programs += bench/experiments
bench_experiments_SOURCES = bench/gpu/experiments.c $(trial_sources)
endif

if HAVE_NVJPEG
benchmark_programs += bench/nvjpeg
bench_nvjpeg_SOURCES = bench/gpu/nvjpeg.c $(stream_sources)
bench_nvjpeg_LDADD = $(LDADD) $(NVJPEG_LIBS)
endif

include bench/kernels/Makefile.inc

EXTRA_PROGRAMS += $(benchmark_programs)
CLEANFILES += $(benchmark_programs)
benchmarks: $(benchmark_programs)
.PHONY: benchmarks
