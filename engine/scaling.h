/* An image that can be read at any size, such as a drawing, is read at the size that is shown. */
#pragma once

#include "engine/attempt.h"

/* Probes the job's image. */
bool probe_image_to_scale(struct attempt *attempt, const struct format *format,
                          struct decode_options options);

/* After planning: whether the overlay could come in another size that suits the plan better. */
bool overlay_wants_scaling(const struct attempt *attempt);
/* Probes it in that size. The plan must then be made again. */
bool probe_overlay_to_scale(struct attempt *attempt);
