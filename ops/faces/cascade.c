#include "ops/faces/cascade.h"

#include <glib.h>

enum {
    MAX_NUMBERS = 11 /* In one element: those of an LBP node. */
};

struct parser {
    enum feature_type type;
    int side;
    bool sound;
    GArray *stages, *trees, *features;
};

#define LAST(array, type) (&g_array_index(array, type, (array)->len - 1))

static bool is_within(double number, int least, int most)
{
    return number >= least && number <= most;
}

static bool add_tree(struct parser *parser, const double *numbers, int count)
{
    const bool lbp = parser->type == FEATURE_LBP;
    const int each = lbp ? MAX_NUMBERS : 4, nodes = count / each;
    if (parser->stages->len == 0 || nodes == 0 || count % each != 0)
        return false;
    struct tree tree = {0};
    for (int i = 0; i < nodes; i++, numbers += each) {
        struct node *node = &tree.nodes[i];
        for (int k = 0; k < 2; k++) {
            if (!is_within(numbers[k], -nodes, 0) && !is_within(numbers[k], i + 1, nodes - 1))
                return false;
            node->next[k] = (int)numbers[k];
        }
        node->feature = (int)numbers[2];
        node->threshold = (float)numbers[3];
        for (int k = 0; lbp && k < 8; k++)
            node->subset[k] = (uint32_t)(int64_t)numbers[3 + k];
    }
    g_array_append_val(parser->trees, tree);
    LAST(parser->stages, struct cascade_stage)->end = (int)parser->trees->len;
    return true;
}

static bool add_leaves(struct parser *parser, const double *numbers, int count)
{
    if (parser->trees->len == 0 || count > MAX_NODES + 1)
        return false;
    for (int i = 0; i < count; i++)
        LAST(parser->trees, struct tree)->leaves[i] = (float)numbers[i];
    return true;
}

static bool add_rectangle(struct parser *parser, const double *numbers)
{
    const int cells = parser->type == FEATURE_LBP ? 3 : 1;
    for (int axis = 0; axis < 2; axis++)
        if (numbers[axis] < 0 || numbers[axis + 2] < 0 ||
            numbers[axis] + cells * numbers[axis + 2] > parser->side)
            return false;
    struct feature *feature = LAST(parser->features, struct feature);
    if (feature->count == MAX_RECTANGLES)
        return false;
    feature->rectangles[feature->count++] = (struct rectangle){
        (int)numbers[0], (int)numbers[1], (int)numbers[2], (int)numbers[3], (float)numbers[4]};
    return true;
}

static bool add_numbers(struct parser *parser, const char *name, const double *numbers, int count)
{
    if (g_str_equal(name, "width") || g_str_equal(name, "height"))
        return numbers[0] == parser->side;
    if (g_str_equal(name, "stageThreshold")) {
        /* The margin is OpenCV's, for sums that were rounded differently in training. */
        const struct cascade_stage stage = {(int)parser->trees->len, (float)numbers[0] - 1e-5f};
        g_array_append_val(parser->stages, stage);
    }
    if (g_str_equal(name, "internalNodes"))
        return add_tree(parser, numbers, count);
    if (g_str_equal(name, "leafValues"))
        return add_leaves(parser, numbers, count);
    if (parser->features->len > 0)
        return count == (parser->type == FEATURE_LBP ? 4 : 5) && add_rectangle(parser, numbers);
    return true;
}

static void on_element(GMarkupParseContext *context, const char *name, const char **keys,
                       const char **values, void *data, GError **failure)
{
    (void)context, (void)keys, (void)values, (void)failure;
    struct parser *parser = data;
    if (g_str_equal(name, "rect") || g_str_equal(name, "rects"))
        g_array_set_size(parser->features, parser->features->len + 1);
}

static void on_text(GMarkupParseContext *context, const char *text, gsize size, void *data,
                    GError **failure)
{
    (void)failure;
    struct parser *parser = data;
    g_autofree char *copy = g_strndup(text, size);
    double numbers[MAX_NUMBERS] = {0};
    int count = 0;
    for (char *at = copy, *end; count < MAX_NUMBERS; at = end, count++) {
        numbers[count] = g_ascii_strtod(at, &end);
        if (end == at)
            break;
        parser->sound &= is_within(numbers[count], INT32_MIN, INT32_MAX);
    }
    if (count > 0 && parser->sound)
        parser->sound =
            add_numbers(parser, g_markup_parse_context_get_element(context), numbers, count);
}

static bool is_complete(const struct cascade *cascade)
{
    for (int i = 0; i < cascade->tree_count; i++)
        for (int k = 0; k < MAX_NODES; k++)
            if (!is_within(cascade->trees[i].nodes[k].feature, 0, cascade->feature_count - 1))
                return false;
    return cascade->tree_count > 0;
}

static void *take_items(GArray *array, int *count)
{
    *count = (int)array->len;
    return g_array_free(array, false);
}

bool cascade_read(const char *path, enum feature_type type, int side, struct cascade *cascade,
                  struct error *error)
{
    g_autofree char *text = NULL;
    gsize size;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, &size, &failure))
        return error_set(error, ERROR_INTERNAL, "%s", failure->message);

    struct parser parser = {.type = type,
                            .side = side,
                            .sound = true,
                            .stages = g_array_new(false, true, sizeof(struct cascade_stage)),
                            .trees = g_array_new(false, true, sizeof(struct tree)),
                            .features = g_array_new(false, true, sizeof(struct feature))};
    static const GMarkupParser handlers = {.start_element = on_element, .text = on_text};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&handlers, G_MARKUP_TREAT_CDATA_AS_TEXT, &parser, NULL);
    const bool parsed = g_markup_parse_context_parse(context, text, (gssize)size, NULL) &&
                        g_markup_parse_context_end_parse(context, NULL);
    cascade->stages = take_items(parser.stages, &cascade->stage_count);
    cascade->trees = take_items(parser.trees, &cascade->tree_count);
    cascade->features = take_items(parser.features, &cascade->feature_count);
    return (parsed && parser.sound && is_complete(cascade)) ||
           error_set(error, ERROR_INTERNAL, "%s is not the cascade that OpenCV has by that name",
                     path);
}

void cascade_clear(struct cascade *cascade)
{
    g_free(cascade->stages);
    g_free(cascade->trees);
    g_free(cascade->features);
}
