librasterd_a_SOURCES += \
	api/assets.h \
	api/bundle.c api/bundle.h \
	api/catalog.c api/catalog.h \
	api/chain.c api/chain.h \
	api/connection.c api/connection.h \
	api/cors.c api/cors.h \
	api/exchange.c api/exchange.h \
	api/fields.c api/fields.h \
	api/form.c api/form.h \
	api/imaginary.c api/imaginary.h \
	api/inbox.c api/inbox.h \
	api/json.c api/json.h \
	api/loop.c api/loop.h \
	api/metrics.c api/metrics.h \
	api/names.c api/names.h \
	api/openapi.c api/openapi.h \
	api/options.c api/options.h \
	api/outcome.c api/outcome.h \
	api/reply.c api/reply.h \
	api/report.c api/report.h \
	api/request.c api/request.h \
	api/routes.c api/routes.h \
	api/server.c api/server.h \
	api/service.h \
	api/status.c api/status.h \
	api/text_file.c api/text_file.h \
	api/tokens.c api/tokens.h

api_assets = api/assets/openapi.json api/assets/page.css api/assets/page.html api/assets/page.js
EXTRA_DIST += $(api_assets)
nodist_librasterd_a_SOURCES += api/assets.c
CLEANFILES += api/assets.c

# Each file becomes a string that is named after it.
api/assets.c: $(api_assets)
	$(AM_V_GEN)$(MKDIR_P) api && { \
		echo '#include "api/assets.h"'; \
		for file in $^; do \
			echo "const char $$(basename $$file | tr . _)[] ="; \
			od -An -v -to1 $$file | sed 's/ /\\/g; s/.*/"&"/'; \
			echo ';'; \
		done; } >$@.tmp && mv $@.tmp $@
