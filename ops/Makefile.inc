librasterd_a_SOURCES += \
	ops/background.c ops/background.h \
	ops/caption.c ops/caption.h \
	ops/compose.c ops/compose.h \
	ops/depth.c ops/depth.h \
	ops/faces/cascade.c ops/faces/cascade.h \
	ops/faces/detector.c ops/faces/detector.h \
	ops/faces/haar.c ops/faces/haar.h \
	ops/faces/lbp.c ops/faces/lbp.h \
	ops/faces/pyramid.c ops/faces/pyramid.h \
	ops/font.c ops/font.h \
	ops/gaussian.c ops/gaussian.h \
	ops/geometry.c ops/geometry.h \
	ops/glyphs.c ops/glyphs.h \
	ops/gravity.c ops/gravity.h \
	ops/interest.c ops/interest.h \
	ops/lane.h \
	ops/layer.c \
	ops/operation.h \
	ops/operations.c \
	ops/param.c ops/param.h \
	ops/plan.c ops/plan.h \
	ops/planner.c ops/planner.h \
	ops/step_list.c ops/step_list.h \
	ops/recolor.c ops/recolor.h \
	ops/scale.c ops/scale.h \
	ops/smart.c ops/smart.h \
	ops/source.c ops/source.h \
	ops/step.h \
	ops/tone.c ops/tone.h \
	ops/typeset.c ops/typeset.h ops/typesetter.h \
	ops/url/framing.c ops/url/framing.h \
	ops/url/operations.c ops/url/operations.h \
	ops/weights.c ops/weights.h \
	ops/within.c ops/within.h \
	ops/work.c ops/work.h \
	ops/builtin/adjust.c \
	ops/builtin/bilateral.c \
	ops/builtin/blend.c \
	ops/builtin/blur.c \
	ops/builtin/canny.c \
	ops/builtin/convolve.c \
	ops/builtin/copy.c \
	ops/builtin/crop.c \
	ops/builtin/dilate.c \
	ops/builtin/equalize.c \
	ops/builtin/erode.c \
	ops/builtin/flatten.c \
	ops/builtin/flip.c \
	ops/builtin/fps.c \
	ops/builtin/gray.c \
	ops/builtin/invert.c \
	ops/builtin/median.c \
	ops/builtin/normalize.c \
	ops/builtin/pad.c \
	ops/builtin/pixelate.c \
	ops/builtin/resize.c \
	ops/builtin/rotate.c \
	ops/builtin/round.c \
	ops/builtin/sharpen.c \
	ops/builtin/sobel.c \
	ops/builtin/text.c \
	ops/builtin/threshold.c \
	ops/builtin/trim.c \
	ops/builtin/warp.c \
	ops/deep/filters.h \
	ops/deep/map.h \
	ops/deep/measure.h \
	ops/deep/passes.h \
	ops/deep/pixel.h \
	ops/pixel/blend.h \
	ops/pixel/edges.h \
	ops/pixel/map.h \
	ops/pixel/measure.h \
	ops/pixel/pixel.h \
	ops/pixel/taps.h \
	ops/pixel/warp.h \
	ops/pixel/window.h
