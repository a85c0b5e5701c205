#include "solve/device_space.h"

static status create_field(void *self, struct field **field) {
    const struct device_space *own = self;
    void *memory = NULL;
    const status result = device_allocate(own->device, own->field_bytes, &memory);
    *field = memory;
    return result;
}

static void destroy_field(void *self, struct field *field) {
    const struct device_space *own = self;
    device_release(own->device, field, own->field_bytes);
}

static status run(void *self, const struct task *task, struct totals *totals) {
    const struct device_space *own = self;
    for (const struct operand *operand = task->operands; operand->field; operand++)
        *operand->array = device_space_array(own, operand->field).data;
    const struct space_piece whole = {.box = own->space.box, .all_frames = own->space.box.frames};
    *totals = (struct totals){0};
    return task->runner(own->device, task->formula, whole, totals);
}

static const struct space_kind kind = {
    .create_field = create_field, .destroy_field = destroy_field, .run = run};

void device_space_open(struct device *device, struct box largest, struct device_space *own) {
    *own = (struct device_space){.space = {.kind = &kind,
                                           .self = own,
                                           .formulas = device->backend->formulas,
                                           .box = largest},
                                 .device = device,
                                 .field_bytes = box_size(largest) * (int64_t)sizeof(float)};
}

struct array device_space_array(const struct device_space *own, struct field *field) {
    const struct array array = array_dense(field, SAMPLE_FLOAT32, own->space.box);
    assert(array_bytes(array) <= own->field_bytes);
    return array;
}
