#include "run/particles/convert_job.h"

#include "core/clock.h"
#include "core/memory.h"
#include "core/observer.h"
#include "io/file/file_set.h"
#include "io/particles/particle_output.h"
#include "io/text/star_write.h"
#include "io/volume/volume_format.h"
#include "particles/image_crop.h"
#include "run/particles/image_names.h"
#include "run/particles/input/optics_columns.h"
#include "run/particles/input/particle_input.h"
#include "run/particles/star_table.h"

#include <stdlib.h>

struct conversion {
    const struct particle_file *file;
    struct particle_set written;
    struct image_crop crop; /* zeros if the box stays */
};

static bool is_finite(enum sample_type type, const void *image, int64_t pixels) {
    int finite = 1;
    if (type == SAMPLE_FLOAT32)
        for (int64_t i = 0; i < pixels; i++)
            finite &= fabsf(((const float *)image)[i]) < INFINITY;
    else if (type == SAMPLE_FLOAT16 || type == SAMPLE_FLOAT64)
        for (int64_t i = 0; i < pixels; i++)
            finite &= fabsf(sample_load(type, image, i)) < INFINITY;
    return finite;
}

static status read_cropped(const struct conversion *conversion, struct range rows,
                           struct reader *reader, float *images) {
    const struct particle_set *set = &conversion->file->set;
    struct scratch stored = {0};
    struct scratch spectra = {0};
    status result = scratch_reserve(&stored, particle_image_bytes(set));
    for (int64_t row = rows.start; row < rows.stop && !result; row++) {
        result =
            particle_file_read(conversion->file, (struct range){row, row + 1}, reader, stored.data);
        if (!result)
            result = image_crop_apply(&conversion->crop, set->type, stored.data, &spectra,
                                      images + (row - rows.start) * set->box * set->box);
    }
    scratch_free(&stored);
    scratch_free(&spectra);
    return result;
}

static status read_images(const struct conversion *conversion, struct range rows,
                          struct reader *reader, void *images) {
    if (conversion->crop.to > 0)
        return read_cropped(conversion, rows, reader, images);
    if (conversion->written.type != conversion->file->set.type)
        return particle_file_read_floats(conversion->file, rows, reader, images);
    return particle_file_read(conversion->file, rows, reader, images);
}

static status copy_images(const void *self, struct range rows, struct reader *reader,
                          void *images) {
    const struct conversion *conversion = self;
    const struct particle_file *file = conversion->file;
    const struct particle_set *written = &conversion->written;
    const status result = read_images(conversion, rows, reader, images);
    for (int64_t image = 0; image < range_length(rows) && !result; image++)
        if (!is_finite(written->type, (char *)images + image * particle_image_bytes(written),
                       (int64_t)written->box * written->box))
            return particle_file_bad_image(file, rows.start + image);
    return result;
}

/* The set has the smaller box already. The tables and the groups follow it. */
static status prepare_crop(struct particle_file *file, struct image_crop *crop) {
    struct particle_set *set = &file->set;
    const double ratio = (double)set->image_box / set->box;
    for (int i = 0; i < set->group_count; i++)
        set->groups[i].pixel_size *= ratio;
    bool good = optics_scale_pixel_sizes(file, ratio) &&
                table_scale(file->table, "rlnOriginX", 1 / ratio) &&
                table_scale(file->table, "rlnOriginY", 1 / ratio);
    struct table *tables[] = {file->table, file->optics};
    for (size_t i = 0; i < COUNT_OF(tables) && good; i++)
        if (table_find(tables[i], "rlnImageSize"))
            good = table_fill(tables[i], "rlnImageSize", set->box);
    return good ? image_crop_create(set->image_box, set->box, crop) : STATUS_FAILED;
}

/* A reader takes the table's pixel size before that of the images. */
static status set_pixel_size(struct particle_file *file) {
    static const char name[] = "rlnImagePixelSize";
    struct table *tables[] = {file->table, file->optics};
    bool good = true;
    for (size_t i = 0; i < COUNT_OF(tables) && good; i++)
        if (table_find(tables[i], name) || table_find(tables[i], "rlnMagnification") ||
            table_find(tables[i], "rlnPixelSize"))
            good = table_fill(tables[i], name, file->set.pixel_size);
    return good ? STATUS_OK : STATUS_FAILED;
}

/* RELION needs optics groups, and with those it takes only origins in Å. */
static status prepare_star(const struct job *job, struct particle_file *file) {
    if (file->set.pixel_size == 0)
        log_warning(job->observer,
                    "the pixel size is unknown and is written as 1 Å; --angpix gives it");
    const bool good = star_table_set_optics(file, &job->settings->particles) &&
                      star_table_origins_in_angstroms(file) &&
                      image_names_keep_originals(file->table);
    return good ? STATUS_OK : STATUS_FAILED;
}

static status check_outputs(const struct job *job, const char *output, bool has_stack) {
    if (inputs_hold(&job->inputs, output))
        return fail_input("the output %s is the same file as the input; choose another name",
                          output);
    if (!has_stack)
        return STATUS_OK;
    char *stack = job_path_beside(output, ".mrcs");
    status result = STATUS_OK;
    if (stack && inputs_hold(&job->inputs, stack))
        result = fail_input("the images would be written to %s, from which they are read; choose "
                            "another name for the output",
                            stack);
    free(stack);
    return result;
}

/* On rank 0. Images of several sizes cannot make one stack, so they stay in their own. */
static status write_table_alone(const struct job *job, struct particle_file *file,
                                const char *output) {
    const struct output_request *request = &job->settings->output;
    struct file_set files;
    status result = file_set_name(output, NULL, 0, request->overwrite, &files);
    files.inputs = &job->inputs;
    if (!result && !image_names_point_at_stacks(file))
        result = STATUS_FAILED;
    if (!result)
        result = file_set_take(job->observer, &files, 0);
    if (!result)
        result = star_write(files.claims->descriptor, files.claims->partial, &file->tables);
    if (!result)
        result = file_set_publish(&files, request->sync);
    file_set_release(&files);
    if (!result)
        log_info(job->observer,
                 "wrote %s: %s with %s. Their images have several sizes, and stay in their stacks",
                 output, text_counted(file->set.count, "particle").text,
                 text_counted(file->table->column_count, "column").text);
    return result;
}

/* Collective. */
static status write_with_images(struct job *job, struct particle_file *file,
                                struct conversion *conversion, const char *output) {
    job_take_cores(job);
    conversion->written = file->set;
    conversion->written.image_box = 0;
    if (text_ends_with(output, ".star") || conversion->crop.to > 0)
        conversion->written.type = SAMPLE_FLOAT32;
    const struct particle_output request = {.path = output,
                                            .overwrite = job->settings->output.overwrite,
                                            .sync = job->settings->output.sync,
                                            .threads = job->threads,
                                            .tables = &file->tables,
                                            .set = &conversion->written,
                                            .produce = copy_images,
                                            .self = conversion,
                                            .inputs = &job->inputs};
    const status result = particle_output_write(job->observer, job->ranks, &request);
    if (!result)
        log_info(job->observer, "wrote %s: %s of %d x %d with %s, %s, in %.2f s", output,
                 text_counted(file->set.count, "particle").text, file->set.box, file->set.box,
                 text_counted(file->table->column_count, "column").text,
                 text_from_bytes(file->set.count * particle_image_bytes(&conversion->written)).text,
                 clock_seconds() - job->started);
    return result;
}

status convert_job_run(struct job *job, const char *input, const char *output) {
    const struct particle_settings *settings = &job->settings->particles;
    struct particle_file file = {0};
    struct conversion conversion = {.file = &file};
    const bool is_star = text_ends_with(output, ".star");
    const enum particle_needs needs =
        is_star && settings->fourier_crop == 0 ? NEEDS_TABLE : NEEDS_IMAGES;
    status result = STATUS_OK;
    if (!is_star && volume_check_name(output))
        result = fail_input("%s or .star", status_message());
    if (!result)
        result = particle_input_open(job->observer, settings, input, needs, &file);
    const bool copies_images = !file.set.has_mixed_boxes;
    if (!result && copies_images && file.set.image_box > 0)
        result = prepare_crop(&file, &conversion.crop);
    if (!result && settings->angpix > 0 && !file.set.has_mixed_pixels)
        result = set_pixel_size(&file);
    if (!result && is_star)
        result = prepare_star(job, &file);
    if (!result)
        result = particle_file_list(&file, &job->inputs);
    if (!result)
        result = check_outputs(job, output, is_star && copies_images);
    result = ranks_agree(job->ranks, result);
    if (!result && copies_images)
        result = write_with_images(job, &file, &conversion, output);
    else if (!result)
        result = ranks_agree(
            job->ranks, job->ranks->rank == 0 ? write_table_alone(job, &file, output) : STATUS_OK);
    image_crop_destroy(&conversion.crop);
    particle_file_close(&file);
    return result;
}
