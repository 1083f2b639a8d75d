librasterd_a_SOURCES += \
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
