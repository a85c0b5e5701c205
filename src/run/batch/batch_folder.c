#include "run/batch/batch_folder.h"

#include "io/file/paths.h"
#include "io/frames/files/frame_files.h"
#include "io/frames/files/series.h"
#include "io/scan/folder/esrf_info.h"
#include "io/scan/folder/folder_logs.h"
#include "io/scan/folder/frame_names.h"
#include "run/batch/batch_glance.h"

#include <stdlib.h>

/* Fewer are pictures that lie about. */
enum { LEAST_PROJECTIONS = 3 };

static bool has_angle_in_header(const char *path) {
    struct images images = {0};
    bool has = false;
    if (!image_format_of(path)->describe(path, false, &images) && images.count > 0)
        for (int key = 0; key < IMAGE_ANGLE_KEYS; key++)
            has |= !isnan(images.list[0].angles[key]);
    free(images.list);
    return has;
}

static bool gives_angles(const struct scan_request *request) {
    return request->angles || request->theta || geometry_request_views(&request->geometry);
}

static bool speaks_against_projections(struct name_meaning meaning) {
    return meaning.role != ROLE_PROJECTION || meaning.is_derived || meaning.says_calibration;
}

/* For frames that do not make one series, but may be a scan that has a fault. */
static bool has_many_projections(const char *folder) {
    struct name_list paths = {0};
    int count = 0;
    frame_files_list(folder, &paths);
    for (int64_t i = 0; i < paths.count && count < LEAST_PROJECTIONS; i++)
        count += !speaks_against_projections(path_meaning_of(paths.names[i], "")) &&
                 !folder_is_our_output(paths.names[i]);
    name_list_free(&paths);
    return count == LEAST_PROJECTIONS;
}

static enum folder_verdict skip_without_angles(void) {
    status_set_message(
        "it has no angles; a file angles.txt in it, --angles, or a manifest's column "
        "`angles` gives them");
    return FOLDER_IS_SKIPPED;
}

/* A scan that has angles and a fault is to fail, and not to be skipped. */
static enum folder_verdict judge_series(const struct batch_guard *guard, bool is_given_angles,
                                        const char *folder, const struct folder_parts *parts) {
    const bool has_angles = is_given_angles || folder_has_log_of_angles(folder) ||
                            folder_has_log_of_angles(parts->folder) ||
                            esrf_info_exists(parts->projections.names[0]);
    const bool has_many_files = parts->projections.count >= LEAST_PROJECTIONS;
    if (has_angles && has_many_files)
        return FOLDER_IS_SCAN;
    struct scan_glance glance;
    if (!batch_glance_safely(guard, folder, &glance)) {
        if (glance.projections < LEAST_PROJECTIONS)
            return FOLDER_IS_NO_SCAN;
        return has_angles || glance.has_angles ? FOLDER_IS_SCAN : skip_without_angles();
    }
    char fault[STATUS_MESSAGE_SIZE];
    memcpy(fault, status_message(), sizeof fault);
    if (has_many_files && has_angle_in_header(parts->projections.names[0]))
        return FOLDER_IS_SCAN;
    /* The fault of a stack in one file may be in its log of angles. */
    if (!has_many_files)
        return has_angles && glance.projections >= LEAST_PROJECTIONS ? FOLDER_IS_SCAN
                                                                     : FOLDER_IS_NO_SCAN;
    status_set_message("no angles were found, and it cannot be opened: %s", fault);
    return FOLDER_IS_SKIPPED;
}

/* A folder such as proj/ or raw/ has no name of its own; nor has one whose angles lie above it. */
static bool belongs_to_parent(const char *parent, const char *folder) {
    const struct name_meaning meaning = path_meaning_of(folder, "");
    if (meaning.says_projections && !meaning.other_words && series_last_number(folder) < 0)
        return true;
    return folder_has_log_of_angles(parent) && !folder_has_log_of_angles(folder);
}

/* A sample may be called white_oak, so such names give way to a log of angles. */
static enum folder_verdict judge_suspect(bool is_given_angles, const char *folder,
                                         const struct folder_parts *parts) {
    if (parts->projections.count >= LEAST_PROJECTIONS && folder_has_log_of_angles(folder))
        return FOLDER_IS_SCAN;
    const struct name_meaning meaning = path_meaning_of(folder, "");
    if (!is_given_angles || meaning.role == ROLE_PROJECTION || !meaning.other_words)
        return FOLDER_IS_NO_SCAN;
    status_set_message("its name speaks of %ss; a manifest can name it as a scan",
                       role_name(meaning.role));
    return FOLDER_IS_SKIPPED;
}

struct folder_finding batch_judge_folder(const struct batch_guard *guard,
                                         const struct scan_request *request, const char *folder,
                                         bool is_suspect) {
    struct observer unheard = {0};
    struct folder_parts parts;
    struct folder_finding finding = {.verdict = FOLDER_IS_NO_SCAN};
    if (folder_parts_find(&unheard, folder, &(struct name_list){0}, &parts)) {
        if (!is_suspect && has_many_projections(folder))
            finding.verdict = folder_has_log_of_angles(folder) ? FOLDER_IS_SCAN : FOLDER_IS_SKIPPED;
        folder_parts_free(&parts);
        return finding;
    }
    const bool is_below = !path_same(parts.folder, folder);
    is_suspect = is_suspect || speaks_against_projections(path_meaning_of(folder, "")) ||
                 path_meaning_of(parts.projections.names[0], "").is_derived;
    if (!is_below || belongs_to_parent(folder, parts.folder))
        finding.verdict = is_suspect ? judge_suspect(gives_angles(request), folder, &parts)
                                     : judge_series(guard, gives_angles(request), folder, &parts);
    if (is_below && finding.verdict != FOLDER_IS_NO_SCAN)
        finding.frames = strdup(parts.folder);
    folder_parts_free(&parts);
    return finding;
}
