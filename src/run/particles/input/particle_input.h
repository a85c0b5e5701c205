/* From the columns of a particle table to what the mathematics needs. Not collective. */
#ifndef RUN_PARTICLES_INPUT_PARTICLE_INPUT_H
#define RUN_PARTICLES_INPUT_PARTICLE_INPUT_H

#include "core/observer.h"
#include "io/particles/particle_file.h"
#include "run/options/settings.h"

enum particle_needs {
    NEEDS_TABLE,  /* it is only carried along */
    NEEDS_IMAGES, /* likewise, and they make one stack */
    NEEDS_OPTICS, /* the optics groups, the CTF and the halves */
    NEEDS_POSES   /* those, and the angles and origins */
};

/* Opens and checks a set, and fills in file->set. Close the file even
 * after failure. */
status particle_input_open(struct observer *observer, const struct particle_settings *settings,
                           const char *path, enum particle_needs needs, struct particle_file *file);
/* The same for a stack of references, or for a map as the stack of its sections. */
status particle_input_open_reference(struct observer *observer, const char *path, bool is_map,
                                     struct particle_file *file);

#endif
