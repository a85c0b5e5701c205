/* A caller's array, once it is checked. No call changes the caller's description of it. */
#ifndef API_GIVEN_ARRAY_H
#define API_GIVEN_ARRAY_H

#include "api/recon.h"
#include "core/device.h"
#include "io/volume/piece.h"

enum { ON_HOST = -1 };

struct given_array {
    struct array all; /* with no data, there is none */
    int gpu;          /* the index of the one that holds it, or ON_HOST */
};

/* Refuses what cannot be an array. `noun` names it in messages, as in "the flats". Without
 * `needs_data`, only its shape and its type count, and it is taken to be on the host. */
status given_array_take(const struct recon_array *array, const char *noun, bool needs_data,
                        struct given_array *given);
/* The same, with data, for one that must be like the array that was planned for. */
status given_array_take_like(const struct recon_array *array, const char *noun,
                             struct array planned, struct given_array *given);

/* Refuses an array to write to whose frames overlap, or that lies among any of the inputs. */
status given_array_check_apart(const struct given_array *result, const struct given_array *inputs,
                               int count);

/* The array, if the device computes in the memory that holds it; else one with no data. */
struct array given_array_on(const struct given_array *given, const struct device *device);

/* These copy from and to the host. Any thread may call. */
status given_array_read(const struct given_array *given, struct array target);
status given_array_write(const struct given_array *given, const struct piece *piece);

#endif
