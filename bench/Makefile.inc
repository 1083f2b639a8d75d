# The programs that `make benchmarks` builds.
benchmark_programs =

EXTRA_PROGRAMS += $(benchmark_programs)
CLEANFILES += $(benchmark_programs)
benchmarks: $(benchmark_programs)
.PHONY: benchmarks
