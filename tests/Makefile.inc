if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_jpeg_kernels
tests_unit_test_jpeg_kernels_SOURCES = tests/unit/test_jpeg_kernels.c \
	tests/unit/jpeg_on_host.c tests/unit/jpeg_on_host.h
tests_unit_test_jpeg_kernels_LDADD = $(LDADD) $(CMOCKA_LIBS)
endif

TESTS += $(check_PROGRAMS)
AM_TESTS_ENVIRONMENT = export TEST_CORPUS="$${TEST_CORPUS-$(abs_top_srcdir)/../shared/corpus}";
