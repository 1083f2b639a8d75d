#include "ops/caption.h"

enum {
    TEXT,
    WIDTH,
    CAPTION
};

static bool plan(struct planner *planner, const struct value *values)
{
    const int width = values[WIDTH].given ? values[WIDTH].integer : 0;
    return caption_draw(planner, values[TEXT].text, width, &values[CAPTION]);
}

const struct operation text_operation = {
    .name = "text",
    .help = "Writes text on the image.",
    .params =
        {
            {"text", PARAM_TEXT, 1, MAX_TEXT_BYTES, .required = true,
             .help = "UTF-8, drawn as it is, with no markup. A line feed starts a new line. A "
                     "character that the font lacks comes from another installed font, and adds a "
                     "warning if none has it."},
            {"width", PARAM_INTEGER, 1, MAX_STATED_SIDE,
             .help = "Wraps the lines at this many pixels, between words where it can."},
            CAPTION_PARAMS,
        },
    .plan = plan,
};
