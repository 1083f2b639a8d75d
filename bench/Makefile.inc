# The programs that `make benchmarks` builds.
benchmark_programs =

# The tests use the load generator too.
check_PROGRAMS += bench/rasterd-load
bench_rasterd_load_SOURCES = \
	bench/load/connection.c bench/load/connection.h \
	bench/load/main.c \
	bench/load/script.c bench/load/script.h
bench_rasterd_load_LDADD = librasterd.a $(GLIB_LIBS) -lm

EXTRA_DIST += $(wildcard $(srcdir)/bench/*.py)

EXTRA_PROGRAMS += $(benchmark_programs)
CLEANFILES += $(benchmark_programs)
benchmarks: bench/rasterd-load $(benchmark_programs)
.PHONY: benchmarks
