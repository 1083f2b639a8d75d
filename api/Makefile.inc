librasterd_a_SOURCES += \
	api/assets.h \
	api/batch/files.c api/batch/files.h \
	api/batch/reply.c \
	api/batch/request.c api/batch/request.h \
	api/batch/stack.c api/batch/stack.h \
	api/describe/catalog.c api/describe/catalog.h \
	api/describe/metrics.c api/describe/metrics.h \
	api/describe/openapi.c api/describe/openapi.h \
	api/describe/status.c api/describe/status.h \
	api/encoding.c api/encoding.h \
	api/fetch/address.c api/fetch/address.h \
	api/fetch/download.c api/fetch/download.h \
	api/fetch/downloader.c api/fetch/downloader.h \
	api/fetch/fetch.c api/fetch/fetch.h \
	api/fetch/fetcher.c api/fetch/fetcher.h \
	api/fetch/folder.c api/fetch/folder.h \
	api/fetch/remote.c api/fetch/remote.h \
	api/fetch/s3.c api/fetch/s3.h \
	api/fetch/sources.c api/fetch/sources.h \
	api/http/connection.c api/http/connection.h \
	api/http/cors.c api/http/cors.h \
	api/http/dispatch.c api/http/dispatch.h \
	api/http/exchange.c api/http/exchange.h \
	api/http/inbox.c api/http/inbox.h \
	api/http/loop.c api/http/loop.h \
	api/http/secrets.c api/http/secrets.h \
	api/http/server.c api/http/server.h \
	api/http/text_file.c api/http/text_file.h \
	api/http/tokens.c api/http/tokens.h \
	api/json.c api/json.h \
	api/names.c api/names.h \
	api/reply/bundle.c api/reply/bundle.h \
	api/reply/outcome.c api/reply/outcome.h \
	api/reply/reply.c api/reply/reply.h \
	api/reply/report.c api/reply/report.h \
	api/request/accept.c api/request/accept.h \
	api/request/chain.c api/request/chain.h \
	api/request/fields.c api/request/fields.h \
	api/request/form.c api/request/form.h \
	api/request/imaginary.c api/request/imaginary.h \
	api/request/options.c api/request/options.h \
	api/request/request.c api/request/request.h \
	api/request/tensor.c api/request/tensor.h \
	api/routes.c api/routes.h \
	api/service.h \
	api/url/headers.c api/url/headers.h \
	api/url/options.c api/url/options.h \
	api/url/path.c api/url/path.h \
	api/url/request.c api/url/request.h \
	api/url/signature.c api/url/signature.h \
	api/url/site.c api/url/site.h \
	api/url/translate.c api/url/translate.h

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
