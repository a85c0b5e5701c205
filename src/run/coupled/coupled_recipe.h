/* The recipe of a solver that cannot stream. Not collective. */
#ifndef RUN_COUPLED_COUPLED_RECIPE_H
#define RUN_COUPLED_COUPLED_RECIPE_H

#include "run/tomo/tomo_recipe.h"

/* Once the grid is chosen, in place of a method. It takes the views as they are, whatever they
 * cover, and says so if they are not enough for back-projection. */
status coupled_recipe_choose(const struct scan_file *file, struct tomo_recipe *recipe);

#endif
