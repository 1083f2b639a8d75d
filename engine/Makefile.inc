librasterd_a_SOURCES += \
	engine/arena.c engine/arena.h \
	engine/attempt.c engine/attempt.h \
	engine/batch.c engine/batch.h \
	engine/coders.c \
	engine/engine.c engine/engine.h \
	engine/fidelity.c engine/fidelity.h \
	engine/job.c engine/job.h \
	engine/lay_out.c \
	engine/machine.c engine/machine.h \
	engine/max_bytes.c engine/max_bytes.h \
	engine/memory.c engine/memory.h engine/reservation.h \
	engine/prepare.c \
	engine/scaling.c engine/scaling.h \
	engine/queue.c engine/queue.h \
	engine/rate.c engine/rate.h \
	engine/run.c \
	engine/upload.c engine/upload.h \
	engine/warm_up.c \
	engine/worker.c engine/worker.h
