unit_tests =
jpeg_judge_sources = tests/unit/jpeg_judge.c tests/unit/jpeg_judge.h \
	tests/unit/jpeg_on_host.c tests/unit/jpeg_on_host.h codec/jpeg/library_reduce.c codec/jpeg/read.c
png_judge_sources = tests/unit/png_judge.c tests/unit/png_judge.h \
	tests/unit/png_on_host.c tests/unit/png_on_host.h

if HAVE_CMOCKA
unit_tests += tests/unit/test_vector_paths
tests_unit_test_vector_paths_LDADD = $(LDADD) $(CMOCKA_LIBS)
unit_tests += tests/unit/test_chore
tests_unit_test_chore_LDADD = $(LDADD) $(CMOCKA_LIBS)
unit_tests += tests/unit/test_steps
tests_unit_test_steps_LDADD = $(LDADD) $(CMOCKA_LIBS)
unit_tests += tests/unit/test_jpeg_kernels
tests_unit_test_jpeg_kernels_SOURCES = tests/unit/test_jpeg_kernels.c \
	$(jpeg_judge_sources)
tests_unit_test_jpeg_kernels_LDADD = $(LDADD) $(CMOCKA_LIBS)
if HAVE_WEBP
unit_tests += tests/unit/test_webp_kernels
tests_unit_test_webp_kernels_SOURCES = tests/unit/test_webp_kernels.c \
	tests/unit/webp_on_host.c tests/unit/webp_on_host.h
tests_unit_test_webp_kernels_LDADD = $(LDADD) $(CMOCKA_LIBS)
endif

if HAVE_ZOPFLI
unit_tests += tests/unit/test_png_kernels
tests_unit_test_png_kernels_SOURCES = tests/unit/test_png_kernels.c \
	tests/unit/png_samples.c tests/unit/png_samples.h $(png_judge_sources)
tests_unit_test_png_kernels_LDADD = $(LDADD) $(HELPER_LIBS) $(CMOCKA_LIBS) -lz -lzopfli
endif

unit_tests += tests/unit/test_machine
tests_unit_test_machine_LDADD = $(LDADD) $(CMOCKA_LIBS)

unit_tests += tests/unit/test_engine_parts
tests_unit_test_engine_parts_LDADD = $(LDADD) $(CMOCKA_LIBS)

# Beside rasterd-decoder, which the engine starts.
unit_tests += test_gpu_faults
test_gpu_faults_SOURCES = tests/unit/test_gpu_faults.c
test_gpu_faults_LDADD = $(LDADD) $(CMOCKA_LIBS)

unit_tests += tests/unit/test_supervision
tests_unit_test_supervision_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_supervision_LDFLAGS = -Wl,--wrap=engine_start,--wrap=engine_stats,--wrap=engine_stop \
	-Wl,--wrap=engine_maintain,--wrap=sd_notify

unit_tests += tests/unit/test_outline
tests_unit_test_outline_LDADD = $(LDADD) $(CMOCKA_LIBS)

unit_tests += tests/unit/test_parsers
tests_unit_test_parsers_LDADD = $(LDADD) $(CMOCKA_LIBS)

unit_tests += tests/unit/test_sources
tests_unit_test_sources_LDADD = $(LDADD) $(CMOCKA_LIBS)

unit_tests += tests/unit/test_helper_claims tests/unit/test_sandbox
tests_unit_test_helper_claims_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_sandbox_SOURCES = tests/unit/test_sandbox.c tests/unit/forbidden.h \
	codec/sandbox/confine.c
tests_unit_test_sandbox_LDADD = $(serving_libs) $(CMOCKA_LIBS)

if HAVE_SVG
unit_tests += tests/unit/test_document_sandbox
tests_unit_test_document_sandbox_SOURCES = tests/unit/test_document_sandbox.c \
	codec/document/fonts.c codec/sandbox/confine.c
tests_unit_test_document_sandbox_LDADD = $(serving_libs) $(SVG_LIBS) $(CMOCKA_LIBS)
endif
endif

TESTS += $(unit_tests)
check_PROGRAMS += $(unit_tests)
AM_TESTS_ENVIRONMENT = export TEST_CORPUS="$${TEST_CORPUS-$(abs_top_srcdir)/../shared/corpus}" \
	LSAN_OPTIONS="suppressions='$(abs_top_srcdir)/tests/leaks.supp'";
EXTRA_DIST += tests/leaks.supp tests/threads.supp tests/unit/blocks_on_host.h tests/unit/dice.h

include tests/fuzz/Makefile.inc
include tests/stand_in/Makefile.inc
