#include "api/batch/stack.h"

#include <glib.h>
#include <string.h>

#include "codec/npy/write.h"
#include "image/pages.h"

struct stack *stacks_new(const struct request *request, int count, struct pool *pool,
                         struct error *error)
{
    struct stack *stacks = pool_alloc(pool, (size_t)request->output_count * sizeof *stacks, error);
    for (int i = 0; stacks && i < request->output_count; i++) {
        const struct output_request *output = &request->outputs[i];
        if (output->wish.choice != CHOOSE_STATED || output->wish.options.format != &npy_format) {
            error_set(error, ERROR_BAD_REQUEST, "stack=true needs format=npy");
            return NULL;
        }
        g_autofree char *name = g_strjoin(".", output->name, npy_format.extension, NULL);
        stacks[i] = (struct stack){
            .output = output,
            .file_name = pool_copy(pool, name, strlen(name), error),
            .count = count,
            .shapes = pool_alloc(pool, (size_t)count * sizeof(struct shape), error),
            .lock = PTHREAD_MUTEX_INITIALIZER,
        };
        if (!stacks[i].file_name || !stacks[i].shapes)
            return NULL;
    }
    return stacks;
}

static bool same_size(struct shape a, struct shape b)
{
    return a.width == b.width && a.height == b.height;
}

static bool begin_file(struct stack *stack, struct shape shape, struct batch *batch, size_t copies,
                       struct error *error)
{
    const struct tensor *tensor = &stack->output->wish.options.tensor;
    const size_t size = NPY_HEADER_BYTES + (size_t)stack->count * tensor_bytes(tensor, shape);
    if (!batch_keep(batch, copies * size, error) || !buffer_reserve(&stack->file, size, error))
        return error_prefix(error, "with %d images of %dx%d, ", stack->count, shape.width,
                            shape.height);
    prefer_huge_pages(stack->file.data, size);
    npy_write_header(stack->file.data, tensor, shape, stack->count);
    stack->file.size = size;
    stack->shape = shape;
    return true;
}

bool stack_add(struct stack *stack, int index, const struct output *output, struct batch *batch,
               size_t copies, struct error *error)
{
    stack->shapes[index] = output->shape;
    pthread_mutex_lock(&stack->lock);
    const bool begun = stack->file.data || begin_file(stack, output->shape, batch, copies, error);
    pthread_mutex_unlock(&stack->lock);

    const size_t size = output->file.size - NPY_HEADER_BYTES;
    if (begun && same_size(output->shape, stack->shape))
        memcpy(stack->file.data + NPY_HEADER_BYTES + (size_t)index * size,
               output->file.data + NPY_HEADER_BYTES, size);
    return begun;
}

bool stack_check(const struct stack *stack, const struct batch_files *files, struct error *error)
{
    const struct shape *shapes = stack->shapes;
    for (int i = 1; i < stack->count; i++)
        if (!same_size(shapes[i], shapes[0]))
            return error_set(error, ERROR_BAD_REQUEST,
                             "image %d ('%.150s') comes out %dx%d and the first %dx%d, but a stack "
                             "needs one size; end with crop, or resize with fit=cover, contain or "
                             "fill",
                             i + 1, files->items[i].name, shapes[i].width, shapes[i].height,
                             shapes[0].width, shapes[0].height);
    return true;
}
