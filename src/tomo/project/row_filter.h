/* A real, even filter along the rows of an array on the device. Rows are padded with zeros to a
 * quick length, and the convolution is circular. So the filter is its own adjoint, and it is
 * positive if its response is. */
#ifndef TOMO_PROJECT_ROW_FILTER_H
#define TOMO_PROJECT_ROW_FILTER_H

#include "core/device.h"

C_DECLARATIONS_BEGIN

struct row_filter;

/* The length to which rows are padded. Dense arrays that need no padding are filtered fastest. */
int row_filter_length(int64_t columns);
/* What `create` would take of the device. */
int64_t row_filter_bytes(struct box most);
/* For arrays with the columns of `most`, and no more frames or rows. `response` is on the host, and
 * has the gains at k/length cycles a pixel for k = 0 .. length/2. Destroy it even after failure. */
status row_filter_create(struct device *device, struct box most, const float *response,
                         struct row_filter **filter);
/* In place. It only queues its work, between the passes' `begin` and `finish`. */
status row_filter_apply(const struct row_filter *filter, struct array floats);
/* NULL is ignored. */
void row_filter_destroy(struct row_filter *filter);

C_DECLARATIONS_END
#endif
