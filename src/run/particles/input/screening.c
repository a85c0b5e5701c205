#include "run/particles/input/screening.h"

#include "core/random.h"
#include "particles/image_faults.h"

#include <stdlib.h>

/* A group's sample has up to MOST_PICKS images, and fewer where there are many groups. */
enum { LEAST_SOUND = 3, LEAST_PICKS = 5, MOST_PICKS = 31, ALL_PICKS = 256 };
/* Thick and thin ice differ by less. */
static const float most_variety = 3;
/* Images are judged in runs that are still in the cache after the read. */
static const int64_t run_bytes = MEBIBYTE;

/* Each group has `picks` places, and after them come as many for the whole set. */
struct sample {
    int picks;
    int64_t places;
    int64_t *rows;               /* from 1; 0 for a place that is not used */
    struct image_levels *levels; /* 0 for an image with a fault */
};

/* Of `members` rows, one from the pick's own stretch of them; −1 if there are too few. */
static int64_t picked_member(int64_t members, int picks, int pick) {
    if (members <= picks)
        return pick < members ? pick : -1;
    const int64_t first = pick * members / picks;
    return first + scramble((uint32_t)pick + 1) % ((pick + 1) * members / picks - first);
}

static status pick_rows(const struct particle_set *set, const struct sample *sample) {
    struct {
        int64_t members, seen;
        int picked;
    } *counts = memory_zeroed(set->group_count, sizeof *counts);
    if (!counts)
        return fail_memory("a sample of the images");
    for (int64_t row = 0; row < set->count; row++)
        counts[set->particles[row].group].members++;
    for (int64_t row = 0; row < set->count; row++) {
        const int64_t group = set->particles[row].group;
        const int pick = counts[group].picked;
        if (counts[group].members >= LEAST_SOUND && pick < sample->picks &&
            counts[group].seen++ == picked_member(counts[group].members, sample->picks, pick))
            sample->rows[group * sample->picks + counts[group].picked++] = row + 1;
    }
    for (int pick = 0; pick < sample->picks && set->group_count > 1; pick++)
        sample->rows[sample->places - 1 - pick] =
            picked_member(set->count, sample->picks, pick) + 1;
    free(counts);
    return STATUS_OK;
}

/* An image that cannot be read counts for nothing here; the pass over all of them reports it. */
static void measure_sample(const struct job *job, const struct particle_file *file,
                           const struct sample *sample) {
    const struct particle_set *set = &file->set;
#pragma omp parallel num_threads(job->threads)
    {
        struct reader reader = {0};
        struct scratch image = {0};
#pragma omp for schedule(dynamic)
        for (int64_t place = job->ranks->rank; place < sample->places; place += job->ranks->size) {
            const int64_t row = sample->rows[place] - 1;
            if (row >= 0 && !scratch_reserve(&image, particle_image_bytes(set)) &&
                !particle_file_read(file, (struct range){row, row + 1}, &reader, image.data))
                image_measure(set->type, image.data, set->groups[set->particles[row].group].box,
                              &sample->levels[place]);
        }
        scratch_free(&image);
        reader_free(&reader);
    }
}

/* Sets the medians and the variety from a list in the sample, unless too few images are sound. */
static void take_usual_levels(const struct sample *sample, int64_t list,
                              struct optics_group *group) {
    float values[3][MOST_PICKS];
    int sound = 0;
    for (int pick = 0; pick < sample->picks; pick++) {
        const struct image_levels *own = &sample->levels[list * sample->picks + pick];
        values[0][sound] = own->level;
        values[1][sound] = own->spread;
        values[2][sound] = own->peak;
        sound += own->spread > 0;
    }
    if (sound < LEAST_SOUND)
        return;
    for (int i = 0; i < 3; i++)
        qsort(values[i], (size_t)sound, sizeof(float), compare_floats);
    const int middle = (sound - 1) / 2;
    group->usual = (struct image_levels){
        .level = values[0][middle], .spread = values[1][middle], .peak = values[2][middle]};
    const int quarter = sound / 4;
    group->variety = values[1][sound - 1 - quarter] / values[1][quarter];
}

static void set_usual_levels(struct observer *observer, const struct sample *sample,
                             const struct particle_set *set) {
    float least = INFINITY;
    float most = 0;
    float variety = 0;
    for (int group = 0; group < set->group_count; group++) {
        /* The whole set's levels stay where the group has none of its own. */
        take_usual_levels(sample, set->group_count, &set->groups[group]);
        take_usual_levels(sample, group, &set->groups[group]);
        const struct image_levels usual = set->groups[group].usual;
        variety = fmaxf(variety, set->groups[group].variety);
        least = usual.spread > 0 ? fminf(least, usual.spread) : least;
        most = fmaxf(most, usual.spread);
    }
    if (most > MOST_SPREAD_RATIO * least)
        log_warning(observer,
                    "the images of one optics group have %.0f times the standard deviation of "
                    "another's, and will outweigh them; normalise the particles",
                    most / least);
    if (variety > most_variety)
        log_warning(observer,
                    "a quarter of the images have over %.0f times the standard deviation of "
                    "another quarter, and will outweigh them; normalise the particles",
                    floorf(variety));
}

status screening_prepare(const struct job *job, const struct particle_file *file) {
    const struct particle_set *set = &file->set;
    struct sample sample = {
        .picks = (int)clamped(ALL_PICKS / set->group_count, LEAST_PICKS, MOST_PICKS)};
    sample.places = (int64_t)sample.picks * (set->group_count + 1);
    sample.rows = memory_zeroed(sample.places, sizeof *sample.rows);
    sample.levels = memory_zeroed(sample.places, sizeof *sample.levels);
    const bool has_memory = sample.rows && sample.levels;
    const status result = ranks_agree(
        job->ranks, has_memory ? pick_rows(set, &sample) : fail_memory("a sample of the images"));
    if (!result && has_memory) {
        measure_sample(job, file, &sample);
        ranks_reduce(job->ranks, sample.levels, (int)(3 * sample.places), SAMPLE_FLOAT32,
                     REDUCE_SUM);
        set_usual_levels(job->observer, &sample, set);
    }
    free(sample.rows);
    free(sample.levels);
    return result;
}

static void judge_image(const struct particle_set *set, int64_t row, void *image) {
    struct particle *particle = &set->particles[row];
    const struct optics_group *group = &set->groups[particle->group];
    struct image_levels levels = {0};
    const enum image_fault fault = image_measure(set->type, image, group->box, &levels);
    particle->fault = (int32_t)(fault ? fault : image_compare(levels, group));
    if (particle->fault)
        memset(image, 0, (size_t)particle_image_bytes(set));
    else
        set->fingerprints[row] = image_fingerprint(set->type, image, group->box, levels);
}

status screening_read(const struct particle_file *file, struct range rows, struct reader *reader,
                      void *images) {
    const int64_t each = particle_image_bytes(&file->set);
    /* A chunk of HDF5 may hold many images, and would be decoded for each run. */
    const int64_t step = file->stacks.count > 0 ? divide_up(run_bytes, each) : range_length(rows);
    status result = STATUS_OK;
    for (int64_t first = rows.start; first < rows.stop && !result; first += step) {
        const struct range run = {first, smaller(first + step, rows.stop)};
        char *target = (char *)images + (first - rows.start) * each;
        result = particle_file_read(file, run, reader, target);
        for (int64_t row = run.start; row < run.stop && !result; row++)
            judge_image(&file->set, row, target + (row - first) * each);
    }
    return result;
}

status screening_share(const struct ranks *ranks, const struct particle_file *file) {
    enum { AT_ONCE = 16384 };
    const struct particle_set *set = &file->set;
    ranks_reduce(ranks, set->fingerprints, (int)set->count, SAMPLE_INT32, REDUCE_MAX);
    bool has_sound_image = false;
    for (int64_t first = 0; first < set->count; first += AT_ONCE) {
        struct particle *particles = set->particles + first;
        const int count = (int)smaller(AT_ONCE, set->count - first);
        int32_t faults[AT_ONCE];
        for (int i = 0; i < count; i++)
            faults[i] = particles[i].fault;
        ranks_reduce(ranks, faults, count, SAMPLE_INT32, REDUCE_MAX);
        for (int i = 0; i < count; i++) {
            particles[i].fault = faults[i];
            has_sound_image |= faults[i] == IMAGE_SOUND;
        }
    }
    if (has_sound_image)
        return STATUS_OK;
    return fail_input("%s has no image that can be used; that of row %lld, for one, has %s",
                      file->path, particle_file_row(file, 0),
                      image_fault_text(set->particles[0].fault));
}

/* The last of the rows from that one on that have its fault, and adjoin in the file. */
static int64_t end_of_run(const struct particle_file *file, int64_t row) {
    const struct particle *particles = file->set.particles;
    while (row + 1 < file->set.count && particles[row + 1].fault == particles[row].fault &&
           particle_file_row(file, row + 1) == particle_file_row(file, row) + 1)
        row++;
    return row;
}

/* Lists the first rows with that fault as "3, 7-9", and counts them all. */
static int64_t list_rows(const struct particle_file *file, int fault, char *list, size_t size) {
    enum { MOST_NAMED = 20 };
    const struct particle *particles = file->set.particles;
    int64_t count = 0;
    for (int64_t row = 0, named = 0; row < file->set.count; row++) {
        if (particles[row].fault != fault)
            continue;
        const long long first = particle_file_row(file, row);
        row = end_of_run(file, row);
        const long long last = particle_file_row(file, row);
        count += last - first + 1;
        if (named == MOST_NAMED)
            text_append(list, size, " and more, which --report lists");
        if (named++ >= MOST_NAMED)
            continue;
        text_append(list, size, "%s%lld", *list ? ", " : "", first);
        if (last > first)
            text_append(list, size, "-%lld", last);
    }
    return count;
}

void screening_warn(struct observer *observer, const struct particle_file *file) {
    for (int fault = IMAGE_SOUND + 1; fault < IMAGE_FAULT_COUNT; fault++) {
        char list[512] = "";
        const int64_t count = list_rows(file, fault, list, sizeof list);
        if (count > 0)
            log_warning(observer, "left out %s with %s: %s %s", text_counted(count, "image").text,
                        image_fault_text(fault), count == 1 ? "row" : "rows", list);
    }
}

json_t *screening_describe(const struct particle_file *file) {
    json_t *list = json_array();
    for (int64_t row = 0; row < file->set.count; row++)
        if (file->set.particles[row].fault)
            json_array_append_new(
                list, json_pack("{s:I, s:s}", "row", (json_int_t)particle_file_row(file, row),
                                "reason", image_fault_name(file->set.particles[row].fault)));
    return list;
}
