#include "api/given_array.h"

#include "core/numbers.h"
#include "gpu/foreign.h"

/* With it, no product of a length, a stride and a number's size can overflow. */
static const int64_t most_elements = (int64_t)1 << 48;

static const enum sample_type types[] = {
    [RECON_FLOAT32] = SAMPLE_FLOAT32, [RECON_FLOAT64] = SAMPLE_FLOAT64,
    [RECON_FLOAT16] = SAMPLE_FLOAT16, [RECON_UINT8] = SAMPLE_UINT8,
    [RECON_INT8] = SAMPLE_INT8,       [RECON_UINT16] = SAMPLE_UINT16,
    [RECON_INT16] = SAMPLE_INT16,     [RECON_UINT32] = SAMPLE_UINT32,
    [RECON_INT32] = SAMPLE_INT32,     [RECON_UINT64] = SAMPLE_UINT64,
    [RECON_INT64] = SAMPLE_INT64};

static status check_shape(const int64_t shape[3], const char *noun) {
    const char *fault = NULL;
    if (shape[0] <= 0 || shape[1] <= 0 || shape[2] <= 0)
        fault = "empty";
    else if ((double)shape[0] * (double)shape[1] * (double)shape[2] > (double)most_elements)
        fault = "too large";
    if (!fault)
        return STATUS_OK;
    return fail_input("the array of %s is %s: its shape is %lld x %lld x %lld", noun, fault,
                      (long long)shape[0], (long long)shape[1], (long long)shape[2]);
}

/* The stride along an axis of length 1 means nothing. */
static status take_strides(const struct recon_array *array, const char *noun, struct array *all) {
    if (array->strides[0] == 0 && array->strides[1] == 0)
        return STATUS_OK;
    if (array->shape[0] > 1)
        all->frame_pitch = array->strides[0];
    if (array->shape[1] > 1)
        all->row_pitch = array->strides[1];
    if (all->frame_pitch >= 0 && all->frame_pitch <= most_elements / array->shape[0] &&
        all->row_pitch >= array->shape[2] && all->row_pitch <= most_elements / array->shape[1])
        return STATUS_OK;
    return fail_input("the array of %s cannot have the strides %lld and %lld: neither may be "
                      "negative, and rows of %lld elements may not overlap",
                      noun, (long long)array->strides[0], (long long)array->strides[1],
                      (long long)array->shape[2]);
}

static status take_data(const struct recon_array *array, const char *noun,
                        struct given_array *given) {
    if (!array->data)
        return fail_input("the array of %s has no data", noun);
    if ((uintptr_t)array->data % (uintptr_t)sample_bytes(given->all.type) != 0)
        return fail_input("the array of %s is not aligned for %s", noun,
                          sample_name(given->all.type));
    if (array->on_gpu && gpu_holding(array->data, &given->gpu))
        return fail_input("the array of %s is said to be on a GPU, but %s", noun, status_message());
    given->all.data = array->data;
    return take_strides(array, noun, &given->all);
}

status given_array_take(const struct recon_array *array, const char *noun, bool needs_data,
                        struct given_array *given) {
    *given = (struct given_array){.gpu = ON_HOST};
    if ((size_t)array->type >= COUNT_OF(types))
        return fail_input("the array of %s has the type %d, which is no recon_type", noun,
                          (int)array->type);
    const status result = check_shape(array->shape, noun);
    if (result)
        return result;
    given->all = array_dense(NULL, types[array->type],
                             box_of_size(array->shape[0], array->shape[1], array->shape[2]));
    return needs_data ? take_data(array, noun, given) : STATUS_OK;
}

status given_array_take_like(const struct recon_array *array, const char *noun,
                             struct array planned, struct given_array *given) {
    const status result = given_array_take(array, noun, true, given);
    if (result)
        return result;
    const struct box box = given->all.box;
    if (given->all.type == planned.type && box_holds(box, planned.box) &&
        box_holds(planned.box, box))
        return STATUS_OK;
    return fail_input(
        "the array of %s has %lld x %lld x %lld %s, but the plan is for %lld x %lld x "
        "%lld %s",
        noun, (long long)box.frames.stop, (long long)box.rows.stop, (long long)box.columns.stop,
        sample_name(given->all.type), (long long)planned.box.frames.stop,
        (long long)planned.box.rows.stop, (long long)planned.box.columns.stop,
        sample_name(planned.type));
}

/* Either the frames follow each other or, as in a stack of sinograms, their rows do. */
static bool frames_overlap(struct array all) {
    const int64_t frames = all.box.frames.stop;
    const int64_t rows = all.box.rows.stop;
    const int64_t columns = all.box.columns.stop;
    if (frames == 1 || all.frame_pitch >= (rows - 1) * all.row_pitch + columns)
        return false;
    return all.frame_pitch < columns || all.row_pitch < (frames - 1) * all.frame_pitch + columns;
}

/* The address after the last element. */
static uintptr_t end_of(struct array all) {
    const int64_t elements = (all.box.frames.stop - 1) * all.frame_pitch +
                             (all.box.rows.stop - 1) * all.row_pitch + all.box.columns.stop;
    return (uintptr_t)all.data + (uintptr_t)(elements * sample_bytes(all.type));
}

status given_array_check_apart(const struct given_array *result, const struct given_array *inputs,
                               int count) {
    const struct array written = result->all;
    if (frames_overlap(written))
        return fail_input("the frames or slices of the result overlap, with the strides %lld and "
                          "%lld",
                          (long long)written.frame_pitch, (long long)written.row_pitch);
    for (int i = 0; i < count; i++) {
        const struct array read = inputs[i].all;
        if (read.data && (uintptr_t)read.data < end_of(written) &&
            (uintptr_t)written.data < end_of(read))
            return fail_input("the result shares its memory with the input");
    }
    return STATUS_OK;
}

struct array given_array_on(const struct given_array *given, const struct device *device) {
    if (given->gpu == device->index)
        return given->all;
    return (struct array){0};
}

static status copy(const struct given_array *given, struct array target, struct array source) {
    if (given->gpu != ON_HOST)
        return gpu_copy_now(given->gpu, target, source);
    array_copy(target, source);
    return STATUS_OK;
}

status given_array_read(const struct given_array *given, struct array target) {
    return copy(given, target, array_part(given->all, target.box));
}

status given_array_write(const struct given_array *given, const struct piece *piece) {
    status result = STATUS_OK;
    for (int i = 0; i < piece->count && !result; i++)
        result = copy(given, given->all, piece->boxes[i]);
    return result;
}
