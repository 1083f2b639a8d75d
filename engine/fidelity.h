/* What a job keeps of its input's depth, profile and pixel shape, and its warnings of the rest. */
#pragma once

#include "engine/attempt.h"

/* Whether lossy coding would spoil the output, as it would an edge map. */
bool output_is_line_work(const struct request *request, int index);

/* A model must get the numbers that it was trained on, not only a picture that looks alike. */
bool request_takes_no_shortcut(const struct request *request);

/* Whether an output could be the better for samples of more than 8 bits. It needs no header. */
bool request_uses_depth(const struct request *request, const struct format *input);

/* These need the job's picture. */
struct depth_range output_depth(const struct job *job, int index);
bool job_clips_floats(const struct job *job);
/* A fax that is only copied or flipped to TIFF keeps its oblong pixels, and so its one bit. */
bool job_keeps_pixel_aspect(const struct job *job);

/* The rest need its outputs too. This one warns if an output cannot embed the picture's profile. */
bool outputs_hold_profile(const struct attempt *attempt);
/* Whether all are lossy, at no more than the usual quality, so that slight noise cannot show. */
bool outputs_hide_noise(const struct attempt *attempt);
void warn_of_unused_options(const struct attempt *attempt);
void warn_of_lost_depth(const struct attempt *attempt);
