/* The memory, the streams and the context of a program that calls us as a library. */
#ifndef GPU_FOREIGN_H
#define GPU_FOREIGN_H

#include "core/array.h"
#include "core/status.h"

C_DECLARATIONS_BEGIN

/* What a thread has chosen to work on. Using a GPU changes it. */
struct gpu_choice {
    void *context; /* NULL if it has none */
    int index;
};

/* Neither starts the driver. */
struct gpu_choice gpu_get_choice(void);
void gpu_put_back_choice(struct gpu_choice choice);

/* The GPU in whose memory the pointer lies. */
status gpu_holding(const void *pointer, int *index);
/* Waits for the work on a cudaStream_t of that GPU. */
status gpu_wait_for_stream(int index, void *stream);
/* As device_copy, but any thread may call, and the copy is over on return. */
status gpu_copy_now(int index, struct array target, struct array source);

C_DECLARATIONS_END

#endif
