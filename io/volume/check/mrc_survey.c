#include "io/volume/check/mrc_survey.h"

#include "io/frames/mrc.h"

static bool describes(const struct mrc *mrc, const struct volume *volume) {
    return mrc->columns == volume->columns && mrc->rows == volume->rows &&
           mrc->sections == volume_count(volume) && mrc->type == volume->type && !mrc->swapped &&
           mrc->offset == MRC_HEADER_BYTES && mrc->axes[0] == 0 && mrc->axes[1] == 1;
}

void mrc_survey_volume(const char *path, const struct volume *volume, struct damage *damage) {
    const struct range no_slices = {0};
    const bool is_ours = mrc_origin_of(path) == MRC_OUR_VOLUME;
    struct mrc mrc;
    if (mrc_describe(path, &mrc)) {
        /* Without our label, only a file that is missing or blank holds nobody's work. */
        damage_note(damage, is_ours ? DAMAGE_LOST : damage_of_unreadable(path, "recon_mpi"),
                    no_slices);
    } else if (!is_ours) {
        status_set_message("%s does not begin as recon_mpi wrote it", path);
        damage_note(damage, DAMAGE_FOREIGN, no_slices);
    } else if (!describes(&mrc, volume)) {
        status_set_message("the header of %s describes another volume", path);
        damage_note(damage, DAMAGE_ALTERED, no_slices);
    }
}
