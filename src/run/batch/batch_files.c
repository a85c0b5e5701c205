#include "run/batch/batch_files.h"

#include "io/inputs/inputs.h"
#include "io/scan/scan_file.h"
#include "io/scan/scan_open.h"
#include "io/scanner/scanner_file.h"
#include "run/options/options.h"
#include "run/particles/input/particle_input.h"
#include "run/particles/post_request.h"

static status list_scan(struct observer *observer, const struct settings *settings,
                        const char *input, struct name_list *files) {
    struct scan_file file;
    status result = scan_file_open(observer, input, &settings->scan, &file);
    if (!result)
        result = scan_file_list(&file, files);
    scan_file_close(&file);
    if (result)
        return result;
    return scan_request_list(&settings->scan, files);
}

static status list_particles(struct observer *observer, const struct settings *settings,
                             const char *input, struct name_list *files) {
    struct particle_file file;
    status result = particle_input_open(observer, &settings->particles, input, NEEDS_TABLE, &file);
    if (!result)
        result = particle_file_list(&file, files);
    particle_file_close(&file);
    struct post_request post = {0};
    if (!result)
        result = post_request_parse(&settings->particles, &post);
    if (!result && post.mask_path)
        result = inputs_add(files, post.mask_path);
    return result;
}

static status list_scanner(struct observer *observer, const struct settings *settings,
                           const char *input, struct name_list *files) {
    struct scanner_file file;
    status result = scanner_file_open(observer, input, settings->scan.scanner, &file);
    if (!result)
        result = inputs_add(files, file.path);
    for (int role = 0; role < ROLE_COUNT && !result; role++)
        result = stack_list_files(&file.stacks[role], files);
    scanner_file_close(&file);
    if (result)
        return result;
    return inputs_add(files, settings->scan.scanner);
}

struct name_list batch_files_to_read(const struct settings *settings, unsigned kind,
                                     const char *input) {
    /* Its warnings are for the run to give. */
    struct observer unheard = {0};
    struct name_list files = {0};
    status result = STATUS_OK;
    if (kind == FOR_MAP)
        result = list_particles(&unheard, settings, input, &files);
    else if (kind == FOR_SCANNER)
        result = list_scanner(&unheard, settings, input, &files);
    else if (kind == FOR_VOLUME)
        result = list_scan(&unheard, settings, input, &files);
    if (!result)
        return files;
    name_list_free(&files);
    return (struct name_list){0};
}
