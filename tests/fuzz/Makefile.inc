# tests/fuzz/run builds these, with clang. Each is named after its source file.
fuzz_programs = tests/fuzz/batch tests/fuzz/multipart tests/fuzz/ops tests/fuzz/query tests/fuzz/settings \
	tests/fuzz/spec tests/fuzz/url tests/fuzz/image tests/fuzz/jpeg tests/fuzz/png
tests_fuzz_jpeg_SOURCES = tests/fuzz/jpeg.c $(jpeg_judge_sources)
tests_fuzz_png_SOURCES = tests/fuzz/png.c $(png_judge_sources)
tests_fuzz_png_LDADD = $(LDADD) $(HELPER_LIBS) -lz
tests_fuzz_image_SOURCES = tests/fuzz/image.c codec/color/lcms.c $(helper_sources)
tests_fuzz_image_LDADD = $(LDADD) $(HELPER_LIBS)
if HAVE_HEIF
fuzz_programs += tests/fuzz/heif
tests_fuzz_heif_SOURCES = tests/fuzz/heif.c codec/color/lcms.c codec/common/stb_read.c \
	$(helper_sources)
tests_fuzz_heif_LDADD = $(LDADD) $(HELPER_LIBS)
endif
EXTRA_PROGRAMS += $(fuzz_programs)
CLEANFILES += $(fuzz_programs)
EXTRA_DIST += tests/fuzz/fuzz.h tests/fuzz/run tests/fuzz/seeds

$(fuzz_programs): LDFLAGS += -fsanitize=fuzzer
fuzzers: $(fuzz_programs)
.PHONY: fuzzers
