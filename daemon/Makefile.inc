librasterd_a_SOURCES += \
	daemon/access.c daemon/access.h \
	daemon/configuration.c daemon/configuration.h \
	daemon/descriptors.c daemon/descriptors.h \
	daemon/help.c daemon/help.h \
	daemon/lifecycle.c daemon/lifecycle.h \
	daemon/listen.c daemon/listen.h \
	daemon/log.c daemon/log.h \
	daemon/settings.c daemon/settings.h

bin_PROGRAMS += rasterd
rasterd_SOURCES = daemon/main.c

AM_CPPFLAGS += -DDEFAULT_CONFIG='"$(sysconfdir)/rasterd.conf"'
if HAVE_CUDA
AM_CPPFLAGS += -DBUILT_DEVICES='"gpu cpu"'
else
AM_CPPFLAGS += -DBUILT_DEVICES='"cpu"'
endif

# `make references` rewrites the generated parts of these files. A test fails when they are stale.
references = docs/api.md docs/configuration.md docs/operations.md docs/rasterd.8 etc/rasterd.conf
EXTRA_DIST += $(references)
noinst_PROGRAMS += daemon/reference
daemon_reference_SOURCES = daemon/reference.c
references: daemon/reference
	$(AM_V_GEN)for file in $(addprefix $(srcdir)/,$(references)); do \
		daemon/reference <$$file >$$file.new && mv $$file.new $$file || exit; \
	done
.PHONY: references

dist_man_MANS = docs/rasterd.8

systemdunitdir = $(prefix)/lib/systemd/system
service_units = systemd/rasterd.service systemd/rasterd@.service
systemdunit_DATA = $(service_units)
dist_systemdunit_DATA = systemd/rasterd.socket systemd/rasterd@.socket \
	systemd/rasterd-devices.service
EXTRA_DIST += $(service_units:=.in) systemd/service-settings.in
CLEANFILES += $(service_units)

# Both services end with the same settings.
$(service_units): %: %.in systemd/service-settings.in Makefile
	$(AM_V_GEN)$(MKDIR_P) systemd && \
		sed 's|[@]bindir@|$(bindir)|g' $(filter %.in,$^) >$@.tmp && mv $@.tmp $@

# A configuration that is there already is the operator's, and stays.
installed_config = $(DESTDIR)$(sysconfdir)/rasterd.conf
install-data-local:
	test -e "$(installed_config)" || \
		$(INSTALL_DATA) -D $(srcdir)/etc/rasterd.conf "$(installed_config)"
uninstall-local:
	! cmp -s $(srcdir)/etc/rasterd.conf "$(installed_config)" || rm "$(installed_config)"
