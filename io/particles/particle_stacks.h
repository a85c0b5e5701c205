/* The MRC stacks that a table's rlnImageName column points into. */
#ifndef IO_PARTICLES_PARTICLE_STACKS_H
#define IO_PARTICLES_PARTICLE_STACKS_H

#include "core/data/particle.h"
#include "core/numbers.h"
#include "core/observer.h"
#include "core/table.h"
#include "io/frames/mrc.h"

struct mrc_stack {
    char *path;
    struct mrc header;
};

struct image_place {
    int32_t stack, index;
};

struct particle_stacks {
    struct mrc_stack *list;
    int32_t count;
    struct image_place *places; /* one for each row of the table */
    int box;                    /* the largest */
    enum sample_type type;      /* in which the images are read: float32 if the stacks differ */
};

/* The file that holds the table. */
struct table_source {
    const char *path;
    bool is_star; /* then a stack of its own name may lie beside it */
    const int64_t
        *selected; /* each row's place in the file, for messages; NULL if it is the same */
};

/* Finds a file that a table names. Its path is relative to RELION's project folder: the working
 * folder, or the table's, or one above. Newly allocated; NULL if it is missing. */
char *particle_locate(const char *star_path, const char *name);
/* Finds and checks every row's image. Free the stacks even after failure. */
status particle_stacks_find(struct observer *observer, struct table_source source,
                            const struct table *table, struct particle_stacks *stacks);
/* Each image goes to the start of a slot of the largest box. Any thread may call. */
status particle_stacks_read(const struct particle_stacks *stacks, struct range rows, char *target);
void particle_stacks_free(struct particle_stacks *stacks);

#endif
