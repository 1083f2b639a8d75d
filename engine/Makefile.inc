librasterd_a_SOURCES += \
	engine/arena.c engine/arena.h \
	engine/cost.c \
	engine/engine.c engine/engine.h \
	engine/job.c engine/job.h \
	engine/machine.c engine/machine.h \
	engine/memory.c engine/memory.h \
	engine/pass.c engine/pass.h \
	engine/queue.c engine/queue.h \
	engine/rate.c engine/rate.h \
	engine/task.c engine/task.h \
	engine/upload.c engine/upload.h \
	engine/warm_up.c \
	engine/worker.c engine/worker.h
