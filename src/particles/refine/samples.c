#include "particles/refine/samples.h"

#include "core/memory.h"

#include <stdlib.h>

/* No frequency shrinks by more than this on its way to the map. */
static float least_scale_of(const struct optics_group *group) {
    const float(*m)[2] = group->to_map;
    const float even = hypotf(m[0][0] + m[1][1], m[1][0] - m[0][1]);
    const float uneven = hypotf(m[0][0] - m[1][1], m[1][0] + m[0][1]);
    return fabsf(even - uneven) / 2;
}

static int compare_samples(const void *left, const void *right) {
    const struct sample_index a = *(const struct sample_index *)left;
    const struct sample_index b = *(const struct sample_index *)right;
    if (sample_shell(a) != sample_shell(b))
        return sample_shell(a) - sample_shell(b);
    return a.y * b.x - a.x * b.y;
}

status sample_list_create(const struct particle_set *set, struct sample_list *list) {
    *list = (struct sample_list){.least_scale = INFINITY};
    double reach = 0;
    for (int i = 0; i < set->group_count; i++) {
        const float scale = least_scale_of(&set->groups[i]);
        list->least_scale = fminf(list->least_scale, scale);
        reach = fmax(reach, fmin(set->groups[i].box, (float)set->box / scale) / 2);
    }
    const int last = (int)reach;
    list->shells = (int)(reach + 0.5) + 1;
    list->indices = memory_zeroed((int64_t)(last + 1) * (2 * last + 1), sizeof *list->indices);
    list->shell_starts = memory_zeroed(list->shells + 1, sizeof *list->shell_starts);
    if (!list->indices || !list->shell_starts)
        return fail_memory("the list of frequencies");
    for (int x = 0; x <= last; x++)
        for (int y = x == 0 ? 0 : -last; y <= last; y++)
            if (x * x + y * y < reach * reach)
                list->indices[list->length++] = (struct sample_index){(int16_t)x, (int16_t)y};
    qsort(list->indices, (size_t)list->length, sizeof *list->indices, compare_samples);
    for (int sample = 0; sample < list->length; sample++)
        list->shell_starts[sample_shell(list->indices[sample]) + 1]++;
    for (int shell = 0; shell < list->shells; shell++)
        list->shell_starts[shell + 1] += list->shell_starts[shell];
    return STATUS_OK;
}

void sample_list_destroy(struct sample_list *list) {
    free(list->indices);
    free(list->shell_starts);
}

int sample_list_shells(const struct sample_list *list, double radius) {
    return (int)fmin(list->shells, ceil(radius / list->least_scale + 0.5));
}

int sample_list_length(const struct sample_list *list, double radius) {
    return list->shell_starts[sample_list_shells(list, radius)];
}

double sample_list_radius(const struct sample_list *list, int shell) {
    const int first = list->shell_starts[shell];
    const int count = list->shell_starts[shell + 1] - first;
    double sum = 0;
    for (int i = first; i < first + count; i++)
        sum += hypot(list->indices[i].x, list->indices[i].y);
    return count > 0 ? sum / count : shell;
}
