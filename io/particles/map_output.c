#include "io/particles/map_output.h"

#include "io/file/paths.h"
#include "io/frames/mrc.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_write.h"
#include "io/text/star_write.h"

#include <stdlib.h>

static const char *const extra_endings[EXTRA_COUNT] = {"_mask.mrc", "_sharp.mrc"};

status map_output_name(const char *path, bool overwrite, struct file_set *files) {
    static const char *const endings[] = {"_half1.mrc", "_half2.mrc", "_fsc.star"};
    const bool is_mrc = path_is_mrc_name(path);
    const status result =
        file_set_name(path, endings, is_mrc ? COUNT_OF(endings) : 0, overwrite, files);
    if (!result && !is_mrc && volume_check_name(path))
        return fail_input(
            "the name of the output %s gives no format for a map; end it in .mrc or .h5", path);
    return result;
}

char *map_output_extra_path(const char *path, enum map_extra extra) {
    char *stem = path_stem(path);
    char *name = stem ? text_format("%s%s", stem, extra_endings[extra]) : NULL;
    free(stem);
    return name;
}

int map_output_find(const struct file_set *files, enum map_extra extra) {
    for (int i = MAP_COUNT; i < files->count; i++)
        if (text_ends_with(files->paths[i], extra_endings[extra]))
            return i;
    return -1;
}

static bool add_column(struct table *table, const char *name, const double *values) {
    double *column = table_set_numbers(table, name);
    for (int64_t row = 0; row < table->rows && column; row++)
        column[row] = round(1e6 * values[row]) / 1e6;
    return column != NULL;
}

/* The columns have the names that relion_postprocess gives them. */
static bool add_curves(struct tables *tables, const struct map_result *result) {
    const struct masked_curves *masked = &result->masked;
    double axes[3][COUNT_OF(result->fsc)] = {{0}};
    for (int shell = 0; shell <= result->box / 2; shell++) {
        axes[0][shell] = shell;
        axes[1][shell] = shell / (result->box * result->pixel_size);
        axes[2][shell] = shell > 0 ? 1 / axes[1][shell] : 999;
    }
    struct table *table = tables_add(tables, "fsc", result->box / 2 + 1);
    const bool good = table && add_column(table, "rlnSpectralIndex", axes[0]) &&
                      add_column(table, "rlnResolution", axes[1]) &&
                      add_column(table, "rlnAngstromResolution", axes[2]) &&
                      add_column(table, "rlnFourierShellCorrelation", result->fsc);
    if (!good || !masked->are_known)
        return good;
    return add_column(table, "rlnFourierShellCorrelationCorrected", masked->corrected) &&
           add_column(table, "rlnFourierShellCorrelationUnmaskedMaps", result->fsc) &&
           add_column(table, "rlnFourierShellCorrelationMaskedMaps", masked->uncorrected) &&
           add_column(table, "rlnCorrectedFourierShellCorrelationPhaseRandomizedMaskedMaps",
                      masked->randomised);
}

static bool add_figures(struct tables *tables, const struct map_result *result) {
    const double *resolution = &result->masked.resolution.angstroms;
    if (*resolution == 0 && !result->sharpened)
        return true;
    struct table *table = tables_add(tables, "general", 1);
    if (!table)
        return false;
    table->is_list = true;
    if (*resolution > 0 && !add_column(table, "rlnFinalResolution", resolution))
        return false;
    return !result->sharpened ||
           add_column(table, "rlnBfactorUsedForSharpening", &result->b_factor);
}

static status write_fsc(const struct claim *claim, const struct map_result *result) {
    struct tables tables = {0};
    status written = STATUS_FAILED;
    if (add_curves(&tables, result) && add_figures(&tables, result))
        written = star_write(claim->descriptor, claim->partial, &tables);
    tables_free(&tables);
    return written;
}

/* A dataset of the HDF5 file: a map or a curve, or neither if it was not made. */
struct item {
    const char *name;
    const float *map;
    const double *curve;
    const char *attribute; /* the name of `figure`; NULL for none */
    double figure;
};

static bool write_item(hid_t file, const struct item *item, const struct map_result *result) {
    const hsize_t box = (hsize_t)result->box;
    const hsize_t cube[3] = {box, box, box};
    const hsize_t shells = box / 2 + 1;
    const double microns[3] = {1e-4 * result->pixel_size, 1e-4 * result->pixel_size,
                               1e-4 * result->pixel_size};
    const int32_t version = VOLUME_FORMAT_VERSION;
    const bool is_written =
        item->map ? h5_write_array(file, item->name, H5T_NATIVE_FLOAT, 3, cube, item->map)
                  : h5_write_array(file, item->name, H5T_NATIVE_DOUBLE, 1, &shells, item->curve);
    const hid_t dataset = is_written ? H5Dopen2(file, item->name, H5P_DEFAULT) : -1;
    bool good = dataset >= 0 &&
                h5_set_numbers(dataset, "pixel_size", H5T_NATIVE_DOUBLE, 0, &result->pixel_size) &&
                h5_set_numbers(dataset, "format_version", H5T_NATIVE_INT32, 0, &version);
    if (good && item->map)
        good = h5_set_numbers(dataset, "element_size_um", H5T_NATIVE_DOUBLE, 3, microns);
    if (good && item->attribute)
        good = h5_set_numbers(dataset, item->attribute, H5T_NATIVE_DOUBLE, 0, &item->figure);
    h5_close(dataset);
    return good;
}

static status write_hdf5(const char *path, const struct map_result *result,
                         const struct record *record) {
    const struct masked_curves *masked = &result->masked;
    const struct item items[] = {
        {.name = "/fsc",
         .curve = result->fsc,
         .attribute = "resolution",
         .figure = result->resolution.angstroms},
        {.name = "/fsc_corrected",
         .curve = masked->are_known ? masked->corrected : NULL,
         .attribute = "resolution",
         .figure = masked->resolution.angstroms},
        {.name = "/fsc_masked", .curve = masked->are_known ? masked->uncorrected : NULL},
        {.name = "/fsc_randomised", .curve = masked->are_known ? masked->randomised : NULL},
        {.name = "/map", .map = result->maps[MAP_FULL]},
        {.name = "/half1", .map = result->maps[MAP_HALF1]},
        {.name = "/half2", .map = result->maps[MAP_HALF2]},
        {.name = "/mask", .map = result->mask},
        {.name = "/sharp",
         .map = result->sharpened,
         .attribute = "b_factor",
         .figure = result->b_factor}};
    const hid_t file = h5_create_file(path, 1);
    bool good = file >= 0 && record_write(file, record);
    for (size_t i = 0; i < COUNT_OF(items) && good; i++)
        if (items[i].map || items[i].curve)
            good = write_item(file, &items[i], result);
    return h5_finish_file(file, path, good);
}

static status write_mrc_set(struct file_set *files, const struct map_result *result) {
    const float *const extras[EXTRA_COUNT] = {result->mask, result->sharpened};
    const float *maps[MOST_FILES_IN_SET] = {result->maps[MAP_FULL], result->maps[MAP_HALF1],
                                            result->maps[MAP_HALF2]};
    for (enum map_extra extra = 0; extra < EXTRA_COUNT; extra++) {
        const int place = map_output_find(files, extra);
        if (place < 0)
            continue;
        maps[place] = extras[extra];
        files->is_dropped[place] = !extras[extra];
    }
    struct failure failure = {0};
#pragma omp parallel for num_threads(files->count)
    for (int i = 0; i < files->count; i++)
        if (maps[i])
            failure_record(&failure,
                           mrc_write(files->claims[i].descriptor, files->claims[i].partial, maps[i],
                                     result->box, result->box, true, result->pixel_size));
    failure_record(&failure, write_fsc(&files->claims[MAP_COUNT], result));
    return failure_adopt(&failure);
}

status map_output_write(struct file_set *files, const struct map_result *result,
                        const struct record *record) {
    if (files->count > 1)
        return write_mrc_set(files, result);
    const status confirmed = claim_confirm(files->claims);
    if (confirmed)
        return confirmed;
    return write_hdf5(files->claims->partial, result, record);
}
