#include "io/particles/foreign_tables.h"

#include <string.h>
#include <strings.h>

static const char export_advice[] =
    "export the refinement package for RELION, and give that STAR file";

static bool has_label(const struct tables *tables, const char *start) {
    for (int i = 0; i < tables->count; i++)
        for (int k = 0; k < tables->list[i]->column_count; k++)
            if (strncasecmp(tables->list[i]->columns[k].name, start, strlen(start)) == 0)
                return true;
    return false;
}

/* A table with a row for each tilt's image is one of plain particles, whatever its labels. */
static bool has_tilt_stacks(const struct tables *tables) {
    for (int i = 0; i < tables->count; i++) {
        const struct column *flag = table_find(tables->list[i], "rlnTomoSubTomosAre2DStacks");
        double value = 0;
        if (flag && tables->list[i]->rows > 0 && column_number(flag, 0, &value) && value != 0)
            return true;
    }
    return has_label(tables, "rlnTomoVisibleFrames");
}

status foreign_star_check(const char *path, const struct tables *tables) {
    const bool names_images = has_label(tables, "rlnImageName");
    if (!names_images && has_label(tables, "cisTEM"))
        return fail_input("%s is a table of cisTEM, which is not read; %s", path, export_advice);
    if (has_tilt_stacks(tables))
        return fail_input("%s names RELION 5's tilt stacks, from cryo-electron tomography, which "
                          "are not supported; relion_tomo_reconstruct_particle makes their map",
                          path);
    if (!names_images && has_label(tables, "rlnTomo"))
        return fail_input("%s is a table of RELION's cryo-electron tomography; tilt series and "
                          "subtomograms are not supported",
                          path);
    return STATUS_OK;
}

status foreign_par_refuse(const char *path) {
    return fail_input(
        "%s is named as a parameter table of cisTEM or Frealign, which is not read; %s", path,
        export_advice);
}
