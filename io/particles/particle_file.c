#include "io/particles/particle_file.h"

#include "io/file/files.h"
#include "io/frames/stack_read.h"
#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/hdf5/h5_stack.h"
#include "io/hdf5/table_h5.h"
#include "io/inputs/inputs.h"
#include "io/particles/cryosparc.h"
#include "io/particles/foreign_tables.h"
#include "io/particles/npy.h"
#include "io/particles/particle_box.h"
#include "io/text/star_read.h"

#include <assert.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static enum particle_format format_by_start(const char *path) {
    char text[4096] = "";
    int descriptor = -1;
    int64_t bytes = 0;
    if (file_open_regular(path, &descriptor, &bytes))
        return FORMAT_NONE;
    const bool good = !file_read_at(descriptor, path, text, smaller(bytes, sizeof text - 1), 0);
    close(descriptor);
    if (good && strncmp(text, NPY_MAGIC, strlen(NPY_MAGIC)) == 0 &&
        memmem(text, sizeof text, "'blob/", strlen("'blob/")))
        return FORMAT_CRYOSPARC;
    const bool has_block = strncmp(text, "data_", 5) == 0 || strstr(text, "\ndata_");
    const bool has_labels = strstr(text, "_rln") || strstr(text, "_cisTEM");
    return good && has_block && has_labels ? FORMAT_STAR : FORMAT_NONE;
}

enum particle_format particle_format_of(const char *path) {
    hid_t file;
    if (!h5_open_file(path, &file)) {
        const bool is_ours = h5_has_link(file, "/particles");
        const bool is_eman = h5_has_link(file, "/MDF/images");
        h5_close(file);
        if (is_ours)
            return FORMAT_HDF5;
        return is_eman ? FORMAT_EMAN : FORMAT_NONE;
    }
    if (text_ends_with(path, ".mrcs") || text_ends_with(path, ".mrc") ||
        text_ends_with(path, ".map"))
        return FORMAT_MRC;
    if (text_ends_with(path, ".cs") || text_ends_with(path, ".csg"))
        return FORMAT_CRYOSPARC;
    if (text_ends_with(path, ".par"))
        return FORMAT_FREALIGN;
    return text_ends_with(path, ".star") ? FORMAT_STAR : format_by_start(path);
}

const char *particle_format_name(enum particle_format format) {
    static const char *const names[] = {"none",  "STAR",      "MRC",     "HDF5",
                                        "EMAN2", "cryoSPARC", "Frealign"};
    return names[format];
}

/* Up to RELION 3.0 the particles' block may have any name. */
static status open_star(struct particle_file *file) {
    status result = star_read(file->path, &file->tables);
    if (!result)
        result = foreign_star_check(file->path, &file->tables);
    if (result)
        return result;
    struct table *table = tables_find(&file->tables, "particles");
    for (int i = 0; i < file->tables.count && !table; i++)
        if (table_find(file->tables.list[i], "rlnImageName"))
            table = file->tables.list[i];
    /* RELION's tables of classes have another name for the images. */
    for (int i = 0; i < file->tables.count && !table; i++)
        if (table_copy_texts(file->tables.list[i], "rlnReferenceImage", "rlnImageName"))
            table = file->tables.list[i];
    if (!table || !table_find(table, "rlnImageName"))
        return fail_input("%s has no table with the column rlnImageName, so it names no particles",
                          file->path);
    free(table->name);
    table->name = strdup("particles");
    if (table->name)
        return STATUS_OK;
    tables_free(&file->tables);
    return fail_memory("a table");
}

status particle_name_images(struct table *table, const char *stack) {
    const int64_t width = (int64_t)strlen(stack) + 16;
    char *names = table_set_texts(table, "rlnImageName", width);
    for (int64_t row = 0; row < table->rows && names; row++)
        snprintf(names + row * width, (size_t)width, "%06lld@%s", (long long)row + 1, stack);
    return names ? STATUS_OK : STATUS_FAILED;
}

bool particle_name_groups(struct table *optics) {
    enum { WIDTH = 32 };
    char *names = table_set_texts(optics, "rlnOpticsGroupName", WIDTH);
    double *numbers = names ? table_set_numbers(optics, "rlnOpticsGroup") : NULL;
    for (int64_t group = 0; group < optics->rows && numbers; group++) {
        snprintf(names + group * WIDTH, WIDTH, "opticsGroup%lld", (long long)group + 1);
        numbers[group] = (double)group + 1;
    }
    return numbers != NULL;
}

/* A bare stack gets a table that names its images. */
static status open_mrc(struct particle_file *file) {
    if (mrc_origin_of(file->path) == MRC_OUR_VOLUME)
        return fail_input("%s is a volume that recon_mpi made, not a scan", file->path);
    struct mrc header;
    status result = mrc_describe(file->path, &header);
    if (!result)
        result = particle_check_box(file->path, header.rows, header.columns);
    if (result)
        return result;
    struct table *table = tables_add(&file->tables, "particles", header.sections);
    return table ? particle_name_images(table, file->path) : STATUS_FAILED;
}

static status open_hdf5(struct particle_file *file) {
    hid_t handle;
    const struct stack *images = &file->images;
    status result = h5_open_file(file->path, &handle);
    if (!result)
        result = stack_open(handle, file->path, PARTICLE_DATASET, &file->images);
    if (!result)
        result = particle_check_box(file->path, images->shape[1], images->shape[2]);
    if (!result && images->shape[0] > TABLE_MOST_ROWS)
        result = fail_input("%s has %lld particles; the limit is %lld", file->path,
                            (long long)images->shape[0], (long long)TABLE_MOST_ROWS);
    const int64_t written =
        result ? 0 : stack_first_unwritten(images, &(struct picks){.count = images->shape[0]});
    if (!result && written < images->shape[0])
        result = fail_input("%s: image %lld of %s was never written", file->path,
                            (long long)written + 1, PARTICLE_DATASET);
    if (!result)
        result = tables_read_h5(handle, file->path, images->shape[0], &file->tables);
    double pixel_size = 0;
    if (!result && h5_read_attribute(handle, PARTICLE_DATASET, "pixel_size", 1, &pixel_size) &&
        pixel_size > 0)
        file->set.pixel_size = pixel_size;
    file->set.box = (int)images->shape[2];
    file->set.type = images->type;
    h5_close(handle);
    return result;
}

static status open_eman(struct particle_file *file) {
    const status result =
        eman_open(file->path, &file->eman, &file->tables, &file->images.other_files);
    file->set.box = file->eman.box;
    file->set.type = SAMPLE_FLOAT32;
    file->set.pixel_size = file->eman.pixel_size;
    return result;
}

static status open_by_format(struct observer *observer, struct particle_file *file) {
    if (file->format == FORMAT_CRYOSPARC)
        return cryosparc_read(observer, file->path, file->passthrough, &file->tables);
    if (file->passthrough && file->format != FORMAT_NONE)
        return fail_input("--passthrough is for a .cs file of cryoSPARC, but %s is %s", file->path,
                          particle_format_name(file->format));
    if (file->format == FORMAT_STAR)
        return open_star(file);
    if (file->format == FORMAT_MRC)
        return open_mrc(file);
    if (file->format == FORMAT_HDF5)
        return open_hdf5(file);
    if (file->format == FORMAT_EMAN)
        return open_eman(file);
    if (access(file->path, R_OK) != 0)
        return fail_input("%s does not exist or cannot be read", file->path);
    if (file->format == FORMAT_FREALIGN)
        return foreign_par_refuse(file->path);
    return fail_input(
        "%s is in no format that can be taken here. Projections are converted from TIFF; "
        "particles are a STAR or .cs file, an MRC stack, or HDF5 with /particles or /MDF",
        file->path);
}

status particle_file_open(struct observer *observer, const char *path, const char *passthrough,
                          struct particle_file *file) {
    *file = (struct particle_file){
        .path = path, .passthrough = passthrough, .format = particle_format_of(path)};
    const status result = open_by_format(observer, file);
    if (result)
        return result;
    file->table = tables_find(&file->tables, "particles");
    file->optics = tables_find(&file->tables, "optics");
    file->set.count = file->table->rows;
    if (file->set.count == 0)
        return fail_input("%s has no particles: its table is empty", path);
    return STATUS_OK;
}

status particle_file_find_images(struct observer *observer, struct particle_file *file) {
    if (file->format == FORMAT_HDF5 || file->format == FORMAT_EMAN)
        return STATUS_OK;
    const struct table_source source = {
        .path = file->path, .is_star = file->format == FORMAT_STAR, .selected = file->selected};
    const status result = particle_stacks_find(observer, source, file->table, &file->stacks);
    if (result)
        return result;
    file->set.box = file->stacks.box;
    file->set.type = file->stacks.type;
    file->set.pixel_size = file->stacks.list[0].header.pixel_size;
    return STATUS_OK;
}

status particle_file_open_map(const char *path, bool *is_hdf5, struct particle_file *file) {
    hid_t handle;
    *is_hdf5 = !h5_open_file(path, &handle);
    if (!*is_hdf5)
        return STATUS_OK;
    const char *name = h5_has_link(handle, "/phantom/map") ? "/phantom/map" : "/map";
    *file = (struct particle_file){.path = path, .format = FORMAT_HDF5};
    status result = stack_open(handle, path, name, &file->images);
    if (!result)
        result = particle_check_box(path, file->images.shape[1], file->images.shape[2]);
    file->set = (struct particle_set){.count = file->images.shape[0],
                                      .box = (int)file->images.shape[2],
                                      .type = file->images.type};
    h5_read_attribute(handle, name, "pixel_size", 1, &file->set.pixel_size);
    h5_close(handle);
    return result;
}

int64_t particle_file_bytes(const struct particle_file *file) {
    size_t bytes =
        malloc_usable_size(file->tables.storage) + malloc_usable_size(file->set.particles) +
        malloc_usable_size(file->set.fingerprints) + malloc_usable_size(file->set.groups) +
        malloc_usable_size(file->stacks.places) + malloc_usable_size(file->selected);
    for (int i = 0; i < file->tables.count; i++) {
        const struct table *table = file->tables.list[i];
        /* A cell is a number or a pointer to its text. */
        for (int k = 0; k < table->column_count; k++)
            bytes += (size_t)table->rows * sizeof(double) +
                     malloc_usable_size(table->columns[k].storage);
    }
    return (int64_t)bytes;
}

void particle_file_close(struct particle_file *file) {
    particle_stacks_free(&file->stacks);
    free(file->set.particles);
    free(file->set.fingerprints);
    free(file->set.groups);
    free(file->set.mtf);
    free(file->selected);
    stack_close(&file->images);
    eman_close(&file->eman);
    tables_free(&file->tables);
    *file = (struct particle_file){0};
}

/* From a file that holds its images itself. `rows` are the file's own. */
static status read_own_images(const struct particle_file *file, struct range rows,
                              struct reader *reader, void *target) {
    if (file->format == FORMAT_EMAN)
        return eman_read(&file->eman, rows, target);
    const int box = particle_slot_box(&file->set);
    const struct picks picks[3] = {picks_of_range(rows), {.count = box}, {.count = box}};
    return stack_read(&file->images, picks, reader, target);
}

status particle_file_read(const struct particle_file *file, struct range rows,
                          struct reader *reader, void *target) {
    assert(rows.start >= 0 && rows.stop <= file->set.count);
    if (file->format != FORMAT_HDF5 && file->format != FORMAT_EMAN)
        return particle_stacks_read(&file->stacks, rows, target);
    status result = STATUS_OK;
    for (int64_t row = rows.start, count = 0; row < rows.stop && !result; row += count) {
        const int64_t first = particle_file_row(file, row) - 1;
        count = 1;
        while (row + count < rows.stop && particle_file_row(file, row + count) - 1 == first + count)
            count++;
        result =
            read_own_images(file, (struct range){first, first + count}, reader,
                            (char *)target + (row - rows.start) * particle_image_bytes(&file->set));
    }
    return result;
}

status particle_file_read_floats(const struct particle_file *file, struct range rows,
                                 struct reader *reader, float *images) {
    const int64_t pixels = range_length(rows) * file->set.box * file->set.box;
    void *stored = memory_zeroed(pixels, (size_t)sample_bytes(file->set.type));
    const status result =
        stored ? particle_file_read(file, rows, reader, stored) : fail_memory("the images");
    for (int64_t i = 0; i < pixels && !result; i++)
        images[i] = sample_load(file->set.type, stored, i);
    free(stored);
    return result;
}

status particle_file_bad_image(const struct particle_file *file, int64_t row) {
    if (file->format == FORMAT_HDF5 || !file->stacks.places)
        return fail_input("%s, row %lld: its image has a pixel that is not finite", file->path,
                          particle_file_row(file, row));
    return fail_input("%s, row %lld: image %d of %s has a pixel that is not finite", file->path,
                      particle_file_row(file, row), file->stacks.places[row].index + 1,
                      file->stacks.list[file->stacks.places[row].stack].path);
}

status particle_file_list(const struct particle_file *file, struct name_list *inputs) {
    status result = inputs_add(inputs, file->path);
    if (!result)
        result = inputs_add(inputs, file->passthrough);
    for (int32_t i = 0; i < file->stacks.count && !result; i++)
        result = inputs_add(inputs, file->stacks.list[i].path);
    if (result)
        return result;
    return stack_list_files(&file->images, inputs);
}
