/* The files that a scan is read from, and their signature. */
#include "io/scan/scan_file.h"

#include "core/checksum.h"
#include "io/inputs/inputs.h"

/* An ideal scanner adds nothing to the hash. */
static uint64_t hash_geometry(uint64_t hash, const struct scan *scan) {
    const size_t count = (size_t)scan->frames[ROLE_PROJECTION];
    const double numbers[] = {scan->roll, scan->laminography, scan->central_row_offset};
    if (scan->roll != 0 || scan->laminography != 0 || scan->central_row_offset != 0)
        hash = hash_bytes(hash, numbers, sizeof numbers);
    if (scan->shifts)
        hash = hash_bytes(hash, scan->shifts, count * sizeof *scan->shifts);
    if (scan->heights)
        hash = hash_bytes(hash, scan->heights, count * sizeof *scan->heights);
    if (scan->views)
        hash = hash_bytes(hash, scan->views, count * sizeof *scan->views);
    return hash;
}

uint64_t scan_file_signature(const struct scan_file *file) {
    const struct scan *scan = &file->scan;
    const double quantities[] = {scan->pixel_size,   scan->energy,          scan->distance,
                                 scan->source_axis,  scan->source_detector, scan->row_size,
                                 scan->flat_exposure};
    uint64_t hash = hash_geometry(hash_bytes(0, quantities, sizeof quantities), scan);
    hash = hash_bytes(hash, scan->angles,
                      (size_t)scan->frames[ROLE_PROJECTION] * sizeof *scan->angles);
    for (int64_t i = 0; i < file->other_files.count; i++)
        hash = frame_file_signature(file->other_files.names[i], hash, 1);
    for (int role = 0; role < ROLE_COUNT; role++) {
        hash = hash_bytes(hash, file->lists[role], (size_t)scan->frames[role] * sizeof(int64_t));
        hash = stack_signature(hash, &file->stacks[role], scan->frames[role]);
    }
    return hash;
}

status scan_file_list(const struct scan_file *file, struct name_list *inputs) {
    status result = inputs_add(inputs, file->path);
    for (int64_t i = 0; i < file->other_files.count && !result; i++)
        result = inputs_add(inputs, file->other_files.names[i]);
    for (int role = 0; role < ROLE_COUNT && !result; role++)
        if (!file->has_level[role])
            result = stack_list_files(&file->stacks[role], inputs);
    return result;
}

status scan_request_list(const struct scan_request *request, struct name_list *inputs) {
    status result = inputs_add(inputs, request->angles);
    if (!result)
        result = inputs_add(inputs, geometry_request_shifts(&request->geometry));
    return result ? result : inputs_add(inputs, geometry_request_views(&request->geometry));
}
