#include "io/scan/foreign_scan.h"

#include "core/text.h"
#include "io/file/files.h"
#include "io/scan/scan_kind.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum { DICOM_PREAMBLE_BYTES = 128, MOST_FILES_TRIED = 64 };

static const struct foreign_format {
    const char *name, *endings[4], *advice;
} formats[] = {
    {.name = "DICOM",
     .endings = {".dcm", ".dicom", ".ima"},
     .advice = "save its frames as TIFF, with ImageJ for example"},
    {.name = "Zeiss Xradia (.txrm)",
     .endings = {".txrm", ".xrm", ".txm"},
     .advice = "export the projections as TIFF from Zeiss's software"},
    {.name = "Gatan DigitalMicrograph (.dm3 or .dm4)",
     .endings = {".dm3", ".dm4"},
     .advice = "save its frames as TIFF, with ImageJ for example"},
    {.name = "gzipped",
     .endings = {".edf.gz", ".fits.gz", ".tif.gz", ".tiff.gz"},
     .advice = "unpack it with gunzip"},
};

/* DICOM files often have no ending. */
static bool is_marked_as_dicom(const char *path) {
    char mark[4] = "";
    return !path_is_special(path) &&
           !file_read_part(path, mark, sizeof mark, DICOM_PREAMBLE_BYTES) &&
           memcmp(mark, "DICM", sizeof mark) == 0;
}

/* NULL if it is of none. */
static const struct foreign_format *format_of(const char *path) {
    if (path_is_special(path) || access(path, F_OK) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (size_t k = 0; k < COUNT_OF(formats[i].endings) && formats[i].endings[k]; k++)
            if (text_ends_with(path, formats[i].endings[k]))
                return &formats[i];
    return is_marked_as_dicom(path) ? &formats[0] : NULL;
}

static status check(const char *path) {
    const struct foreign_format *format = format_of(path);
    if (!format)
        return STATUS_OK;
    return fail_input("%s is a %s file, which recon_mpi does not read; %s", path, format->name,
                      format->advice);
}

static status check_folder(const char *folder) {
    struct name_list names;
    status result = folder_list(folder, &names);
    for (int64_t i = 0; i < smaller(names.count, MOST_FILES_TRIED) && !result; i++) {
        char *path = path_join(folder, names.names[i]);
        result = path ? check(path) : fail_memory("a path");
        free(path);
    }
    name_list_free(&names);
    return result;
}

status foreign_scan_check_all(const char *input) {
    if (path_is_folder(input))
        return check_folder(input);
    glob_t found = {0};
    const status result = glob(input, 0, NULL, &found) == 0 ? check(found.gl_pathv[0]) : STATUS_OK;
    globfree(&found);
    return result;
}

bool foreign_scan_is(const char *path) {
    return format_of(path) != NULL;
}

static status refuse(struct scan_opening *opening) {
    return check(opening->file->path);
}

const struct scan_kind foreign_scan_kind = {.recognises = foreign_scan_is, .open = refuse};
