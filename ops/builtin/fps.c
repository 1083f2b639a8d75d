#include <stdio.h>

#include "ops/caption.h"

static bool plan(struct planner *planner, const struct value *values)
{
    char text[32];
    snprintf(text, sizeof text, "%.1f fps", planner->input->images_per_second);
    return caption_draw(planner, text, 0, values);
}

const struct operation fps_operation = {
    .name = "fps",
    .help = "Writes on the image how many images a second the daemon is finishing.",
    .params = {CAPTION_PARAMS},
    .plan = plan,
};
