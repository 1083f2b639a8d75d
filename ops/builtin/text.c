#include "ops/caption.h"

static bool plan(struct planner *planner, const struct value *values)
{
    return caption_draw(planner, values[0].text, &values[1]);
}

const struct operation text_operation = {
    .name = "text",
    .help = "Writes text on the image, in the daemon's font.",
    .params =
        {
            {"text", PARAM_TEXT, 1, MAX_TEXT_BYTES, .required = true,
             .help = "UTF-8, drawn as it is, with no markup. A line feed starts a new line. A "
                     "character that the font lacks adds a warning."},
            CAPTION_PARAMS,
        },
    .plan = plan,
};
