#include "api/request/tensor.h"

static bool read_for_each_channel(const struct value *values, enum output_option option,
                                  float usual, const struct tensor *tensor, float *numbers,
                                  struct error *error)
{
    const struct value value = values[option];
    const char *name = output_options[option].name;
    const int channels = tensor_channel_count(tensor);
    if (value.given && !tensor_has_floats(tensor))
        return error_set(error, ERROR_BAD_REQUEST, "%s needs dtype=float16 or float32", name);
    if (value.given && value.list.count != 1 && value.list.count != channels)
        return error_set(error, ERROR_BAD_REQUEST,
                         "%s needs one number, or one for each of the %d channels, not %d", name,
                         channels, value.list.count);
    for (int i = 0; i < channels; i++)
        numbers[i] = value.given ? (float)value.list.items[i % value.list.count] : usual;
    return true;
}

bool tensor_options_apply(const struct value *values, struct encode_wish *wish, struct error *error)
{
    if (!wish_is_tensor(wish)) {
        for (enum output_option option = OPTION_DTYPE; option <= OPTION_STD; option++)
            wish->given |= values[option].given ? WISH_TENSOR : 0;
        return true;
    }
    struct tensor *tensor = &wish->options.tensor;
    *tensor = (struct tensor){.type = (enum tensor_type)values[OPTION_DTYPE].integer,
                              .channels = (enum tensor_channels)values[OPTION_CHANNELS].integer,
                              .planar = values[OPTION_LAYOUT].integer};
    return read_for_each_channel(values, OPTION_MEAN, 0, tensor, tensor->mean, error) &&
           read_for_each_channel(values, OPTION_STD, 1, tensor, tensor->std, error);
}
