/* Brings a rank's share of one time's views into a solver's fields, through the summing flow. */
#ifndef RUN_COUPLED_OWN_VIEWS_H
#define RUN_COUPLED_OWN_VIEWS_H

#include "run/coupled/spread_space.h"
#include "run/tomo/tomo_slices.h"
#include "tomo/iterative/domain.h"

/* It stands for a method in the recipe of a coupled problem, and only own_views_read creates it. */
extern const struct method_kind view_collector;

struct own_views {
    const struct spread_space *space;
    struct field *data, *weights;
    struct range measured; /* the columns of the space that the detector has */
};

struct tomo_work own_views_work(const struct tomo_slices *slices);
/* What reading takes of the device, at the least. */
int64_t own_views_least_bytes(const struct tomo_work *work);
/* Collective. `time` counts among those that are made. `slices` gives the scan and the recipe, and
 * gets the tally. */
status own_views_read(struct tomo_slices *slices, int64_t time, const struct own_views *views);
/* Collective. Looks at some of the views that were read. */
status own_views_find_sample(const struct own_views *views, struct sample_shadow *sample);

#endif
