# tests/fuzz/run builds these, with clang. Each is named after its source file.
fuzz_programs = tests/fuzz/multipart tests/fuzz/ops tests/fuzz/query tests/fuzz/settings \
	tests/fuzz/spec tests/fuzz/image tests/fuzz/jpeg
tests_fuzz_jpeg_SOURCES = tests/fuzz/jpeg.c tests/unit/jpeg_on_host.c
tests_fuzz_image_SOURCES = tests/fuzz/image.c codec/bmp/read.c codec/gif/read.c \
	codec/heif/boxes.c codec/common/lzw.c codec/pnm/read.c codec/tga/read.c codec/tiff/read.c \
	codec/tiff/blocks.c codec/tiff/samples.c codec/webp/read.c
EXTRA_PROGRAMS += $(fuzz_programs)
CLEANFILES += $(fuzz_programs)
EXTRA_DIST += tests/fuzz/fuzz.h tests/fuzz/run tests/fuzz/seeds

$(fuzz_programs): LDFLAGS += -fsanitize=fuzzer
fuzzers: $(fuzz_programs)
.PHONY: fuzzers
