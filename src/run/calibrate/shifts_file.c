#include "run/calibrate/shifts_file.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/files.h"

#include <unistd.h>

static const char heading[] = "# Found by recon_mpi --calibrate, for --shifts: columns, rows\n";
enum { LINE_SIZE = 32 };

static bool is_from_calibration(const char *path) {
    char start[sizeof heading] = "";
    return !path_is_special(path) && !file_read_part(path, start, sizeof heading - 1, 0) &&
           strcmp(start, heading) == 0;
}

status shifts_file_check(const struct job *job, const char *path) {
    const struct written_file file = {.noun = "file of calibrated shifts", .path = path};
    const status result = job_check_paths(job, &file, 1);
    if (result)
        return result;
    if (access(path, F_OK) == 0 && !is_from_calibration(path))
        return fail_input("--calibrate would replace %s, which is not from an earlier calibration; "
                          "move it, or give the output another name",
                          path);
    return path_check_writable(path, file.noun);
}

char *shifts_file_text(const struct scan_file *file) {
    char *text = memory_zeroed((int64_t)sizeof heading + LINE_SIZE * file->all_projections, 1);
    if (!text)
        return NULL;
    char *end = stpcpy(text, heading);
    const int64_t count = file->scan.frames[ROLE_PROJECTION];
    int64_t used = 0;
    for (int64_t i = 0; i < file->all_projections; i++) {
        struct shift shift = {0};
        if (used < count && file->taken_at[ROLE_PROJECTION][used] == i)
            shift = file->scan.shifts[used++];
        text_append(end, LINE_SIZE, "%.3f %.3f\n", shift.columns, shift.rows);
        end += strlen(end);
    }
    return text;
}

status shifts_file_save(const struct job *job, const char *path, const char *text) {
    status result = shifts_file_check(job, path);
    if (!result)
        result = file_replace(path, text, strlen(text));
    if (!result && job->settings->output.sync)
        path_sync(path);
    return result;
}
