#include "run/engine/levels/used_levels.h"

#include "core/text.h"

/* Half of the type's bits. */
bool used_levels_are_few(struct used_levels *used, enum sample_type type) {
    pthread_mutex_lock(&used->lock);
    const int64_t count = used->greatest - used->least + 1;
    pthread_mutex_unlock(&used->lock);
    return count < (type == SAMPLE_UINT8 ? 16 : 256);
}

void used_levels_start(struct used_levels *used) {
    *used = (struct used_levels){.lock = PTHREAD_MUTEX_INITIALIZER, .least = UINT16_MAX};
}

void used_levels_note(struct used_levels *used, struct array voxels) {
    assert(volume_top_level(voxels.type) > 0);
    if (!used_levels_are_few(used, voxels.type))
        return;
    const int64_t count = box_size(voxels.box);
    const uint8_t *bytes = voxels.data;
    const uint16_t *words = voxels.data;
    int least = UINT16_MAX;
    int greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        const int level = voxels.type == SAMPLE_UINT8 ? bytes[i] : words[i];
        least = level < least ? level : least;
        greatest = level > greatest ? level : greatest;
    }
    pthread_mutex_lock(&used->lock);
    used->least = smaller(used->least, least);
    used->greatest = larger(used->greatest, greatest);
    pthread_mutex_unlock(&used->lock);
}

void used_levels_warn(struct observer *observer, const struct ranks *ranks,
                      struct used_levels *used, const struct volume *volume) {
    ranks_reduce(ranks, &used->least, 1, SAMPLE_INT64, REDUCE_MIN);
    ranks_reduce(ranks, &used->greatest, 1, SAMPLE_INT64, REDUCE_MAX);
    if (used->greatest < used->least || !used_levels_are_few(used, volume->type))
        return;
    log_warning(observer,
                "the volume uses only %s of %d, so its detail is lost: --range %g:%g does not suit "
                "its values, which are in %s. --range auto fits the range to them",
                text_counted(used->greatest - used->least + 1, "grey level").text,
                volume_top_level(volume->type) + 1, volume->range[0], volume->range[1],
                volume_units(volume));
}
