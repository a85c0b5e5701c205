#include "io/volume/check/output_survey.h"

#include "core/checksum.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/frames/mrc.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_read.h"
#include "io/particles/map_output.h"
#include "io/text/text_file.h"
#include "io/volume/check/h5_survey.h"
#include "io/volume/volume_input.h"
#include "io/volume/zarr/zarr_folder.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

static const struct range no_slices = {0};

/* A record that is a file of its own may have come to lie beside another volume of that shape. */
static void check_middle_slice(const struct volume_input *input, struct damage *damage) {
    const struct volume *volume = &input->volume;
    const int64_t slice = volume_count(volume) / 2;
    void *data = malloc((size_t)volume_slice_bytes(volume));
    const status result = data ? volume_input_read(input, slice, data) : fail_memory("a slice");
    if (result) {
        damage_note(damage, DAMAGE_UNKNOWN, no_slices);
    } else if (checksum_of(data, volume->rows * volume->columns, sample_bytes(volume->type)) !=
               input->checksums[slice]) {
        status_set_message("slice %lld differs from its checksum", (long long)slice);
        damage_note(damage, DAMAGE_ALTERED, no_slices);
    }
    free(data);
}

static void survey_volume(const char *path, struct damage *damage) {
    struct volume_input input;
    if (volume_input_open(path, &input)) {
        damage_note(damage, DAMAGE_ALTERED, no_slices);
    } else {
        volume_input_survey(&input, (struct range){.stop = volume_count(&input.volume)}, damage);
        if (damage->grade == DAMAGE_NONE && record_is_beside(path))
            check_middle_slice(&input, damage);
    }
    volume_input_close(&input);
}

static void survey_hdf5(const char *path, struct damage *damage) {
    hid_t file = H5I_INVALID_HID;
    if (h5_open_file(path, &file)) {
        damage_note(damage, damage_of_unreadable(path, H5_SIGNATURE), no_slices);
    } else if (!h5_has_link(file, "/process/asked")) {
        status_set_message("%s has no record of how it was made", path);
        damage_note(damage, DAMAGE_FOREIGN, no_slices);
    } else if (h5_has_link(file, "/map") || h5_has_link(file, "/fsc")) {
        h5_survey_map(path, file, damage);
    } else {
        survey_volume(path, damage);
    }
    h5_close(file);
}

/* Our header has the program's name in its label. Cut before that, it still begins with a box. */
static bool has_foreign_header(const char *path) {
    static const int32_t blank[MRC_HEADER_BYTES / sizeof(int32_t)] = {0};
    int32_t words[COUNT_OF(blank)] = {0};
    struct stat about;
    if (stat(path, &about) != 0 ||
        file_read_part(path, words, smaller(about.st_size, sizeof words), 0))
        return false;
    if (memmem(words, sizeof words, "recon_mpi", strlen("recon_mpi")) ||
        memcmp(words, blank, sizeof words) == 0)
        return false;
    const bool begins_with_box =
        words[0] > 0 && words[0] <= PARTICLE_MOST_BOX && words[0] == words[1];
    return about.st_size >= MRC_HEADER_BYTES || !begins_with_box;
}

/* Gives the box; 0 if the map is not whole. */
static int64_t survey_mrc(const char *path, struct damage *damage) {
    struct mrc map;
    if (has_foreign_header(path)) {
        status_set_message("%s was not written by recon_mpi", path);
        damage_note(damage, DAMAGE_FOREIGN, no_slices);
        return 0;
    }
    status result = mrc_describe(path, &map);
    if (!result && (map.rows != map.columns || map.sections != map.columns))
        result = fail_input("%s is not a cube", path);
    if (!result)
        return map.columns;
    damage_note(damage, damage_is_hidden(path) ? DAMAGE_UNKNOWN : DAMAGE_LOST, no_slices);
    return 0;
}

static const char fsc_opening[] =
    "\n# version 30001\n\ndata_fsc\n\nloop_\n_rlnSpectralIndex #1\n"
    "_rlnResolution #2\n_rlnAngstromResolution #3\n_rlnFourierShellCorrelation #4\n0 0 999 ";

/* Each shell has a line that begins with its number. */
static status check_fsc(const char *path, int64_t box) {
    char *text = NULL;
    const status result = text_file_read(path, "FSC", &text);
    if (result)
        return result;
    int64_t shells = 0;
    for (const char *line = text; strchr(line, '\n'); line = strchr(line, '\n') + 1)
        shells += isdigit((unsigned char)line[strspn(line, " \t")]) != 0;
    free(text);
    return shells == box / 2 + 1 ? STATUS_OK : fail_input("%s is not the map's whole FSC", path);
}

static void survey_mrc_set(const char *path, struct damage *damage) {
    struct file_set files;
    if (map_output_name(path, false, &files)) {
        damage_note(damage, DAMAGE_ALTERED, no_slices);
        file_set_release(&files);
        return;
    }
    const int64_t box = survey_mrc(files.paths[MAP_FULL], damage);
    for (int half = MAP_HALF1; half <= MAP_HALF2; half++) {
        if (survey_mrc(files.paths[half], damage) == box)
            continue;
        status_set_message("%s has another size than the map", files.paths[half]);
        damage_note(damage, DAMAGE_LOST, no_slices);
    }
    if (check_fsc(files.paths[MAP_COUNT], box))
        damage_note(damage, damage_of_unreadable(files.paths[MAP_COUNT], fsc_opening), no_slices);
    file_set_release(&files);
}

void output_survey(const char *path, struct damage *damage) {
    if (output_is_mrc_map(path))
        survey_mrc_set(path, damage);
    else if (record_is_beside(path) || zarr_is_meant(path))
        survey_volume(path, damage);
    else
        survey_hdf5(path, damage);
}

void output_survey_extra(const char *path, struct damage *damage) {
    survey_mrc(path, damage);
}

uint64_t output_survey_mark(const char *path) {
    enum { STATISTICS_OFFSET = 76 }; /* of the least, greatest and mean value in an MRC header */
    if (!output_is_mrc_map(path))
        return 0;
    struct file_set files;
    float statistics[MAP_COUNT][3];
    status result = map_output_name(path, false, &files);
    for (int i = 0; i < MAP_COUNT && !result; i++)
        result =
            file_read_part(files.paths[i], statistics[i], sizeof statistics[i], STATISTICS_OFFSET);
    file_set_release(&files);
    return result ? 0 : hash_bytes(0, statistics, sizeof statistics);
}
