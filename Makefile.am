# One Makefile for the whole tree. Each folder lists its own files in its Makefile.inc.

# Libraries' headers count as system headers, so that only our own code draws warnings.
library_cflags = $(GLIB_CFLAGS) $(SERVER_CFLAGS) $(TEXT_CFLAGS) $(CODEC_CFLAGS)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(patsubst -I%,-isystem %,$(library_cflags)) $(CUDA_CFLAGS)

# Neither compiler may contract floating-point arithmetic: both back ends must give the same pixels.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fno-math-errno -fno-trapping-math \
	-Wall -Wextra -Wshadow -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef -Wno-missing-field-initializers
AM_NVCCFLAGS = -O3 -lineinfo --fmad=false --threads 0 $(CUDA_TARGETS)
if WERROR
AM_CFLAGS += -Werror
AM_NVCCFLAGS += --Werror all-warnings -Xcompiler -Wall,-Werror
endif
ARFLAGS = cr

# All of the daemon but main(), so that tests link what users run.
noinst_LIBRARIES = librasterd.a
librasterd_a_SOURCES =
nodist_librasterd_a_SOURCES =
LDADD = librasterd.a $(SERVER_LIBS) $(TEXT_LIBS) $(CODEC_LIBS) $(GLIB_LIBS) $(CUDA_LIBS) -lm

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md Containerfile LICENSE README.md \
	examples packaging pyproject.toml scripts tests/ports \
	$(wildcard $(addprefix $(srcdir)/,bench/*.py docs/* etc/* tests/*.py tests/*/*.py))

include image/Makefile.inc
include ops/Makefile.inc
include codec/Makefile.inc
include cpu/Makefile.inc
include gpu/Makefile.inc
include engine/Makefile.inc
include api/Makefile.inc
include daemon/Makefile.inc
include bench/Makefile.inc
include tests/Makefile.inc

# `make tidy` runs clang-tidy on every C file that this configuration compiles.
TIDY_FILES = %.c
tidy: $(addprefix tidy/,$(filter $(TIDY_FILES),$(sort $(SOURCES))))
tidy/%.c: %.c $(BUILT_SOURCES)
	$(AM_V_GEN)clang-tidy --quiet $< -- $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) \
		$(CPPFLAGS) -std=c11 -fno-caret-diagnostics
.PHONY: tidy
