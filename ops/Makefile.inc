librasterd_a_SOURCES += ops/param.c ops/param.h
