librasterd_a_SOURCES += \
	daemon/access.c daemon/access.h \
	daemon/help.c daemon/help.h \
	daemon/lifecycle.c daemon/lifecycle.h \
	daemon/listen.c daemon/listen.h \
	daemon/log.c daemon/log.h \
	daemon/settings.c daemon/settings.h \
	daemon/sources.c daemon/sources.h

bin_PROGRAMS += rasterd
rasterd_SOURCES = daemon/main.c

AM_CPPFLAGS += -DDEFAULT_CONFIG='"$(sysconfdir)/rasterd.conf"'
if HAVE_CUDA
AM_CPPFLAGS += -DBUILT_DEVICES='"gpu cpu"'
else
AM_CPPFLAGS += -DBUILT_DEVICES='"cpu"'
endif
