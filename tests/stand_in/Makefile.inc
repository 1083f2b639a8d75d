# The daemon, with a stand-in for the card. Its own definitions displace those in librasterd.a.
check_PROGRAMS += rasterd-stand-in
rasterd_stand_in_SOURCES = daemon/main.c $(gpu_host_sources) \
	tests/stand_in/cuda_runtime_api.h tests/stand_in/launches.c tests/stand_in/runtime.c \
	tests/stand_in/jpeg.c tests/unit/jpeg_on_host.c
rasterd_stand_in_SOURCES += tests/stand_in/npy.c
rasterd_stand_in_SOURCES += tests/stand_in/png.c tests/unit/png_on_host.c
if HAVE_WEBP
rasterd_stand_in_SOURCES += tests/stand_in/webp.c tests/unit/webp_on_host.c
endif
stand_in_cppflags = -I$(srcdir)/tests/stand_in
rasterd_stand_in_CPPFLAGS = $(stand_in_cppflags) $(AM_CPPFLAGS)
rasterd_stand_in_LDFLAGS = -Wl,--wrap=arena_take,--wrap=arena_give
tidy/tests/stand_in/%: CPPFLAGS += $(stand_in_cppflags)
if !HAVE_CUDA
tidy/gpu/%: CPPFLAGS += $(stand_in_cppflags)
endif

if HAVE_NVDEC
rasterd_stand_in_SOURCES += tests/stand_in/nvdec.c \
	tests/stand_in/hevc_sets.c tests/stand_in/hevc_sets.h \
	codec/heif/boxes.c codec/heif/hevc_picture.c codec/heif/hevc_units.c
endif
rasterd_stand_in_LDADD = $(LDADD) $(HEIC_LIBS)
