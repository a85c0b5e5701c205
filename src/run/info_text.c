#include "run/info_text.h"

#include "run/tomo/geometry_summary.h"

struct phrase info_axes(const struct stack *stack) {
    static const char *const names[] = {"theta", "y", "x"};
    struct phrase axes = {""};
    if (stack->inner > 0)
        text_append(axes.text, sizeof axes.text, "time");
    for (int stored = 3 - stack->rank; stored < 3; stored++)
        for (int axis = AXIS_FRAME; axis <= AXIS_COLUMN; axis++)
            if (stack->order[axis] == stored)
                text_append(axes.text, sizeof axes.text, "%s%s", *axes.text ? ":" : "",
                            names[axis]);
    return axes;
}

const char *info_coverage(const struct coverage *coverage) {
    if (coverage->full_turn)
        return "full turn";
    return coverage->missing > 0 ? "less than a half turn" : "half turn";
}

/* Begins a line, and gives the stream for the rest of it. */
static FILE *labelled(FILE *stream, const char *label) {
    fprintf(stream, "  %-12s ", label);
    return stream;
}

static void print_heading(FILE *stream, const char *path, const char *layout) {
    fprintf(stream, "%s\n", path);
    fprintf(labelled(stream, "layout"), "%s\n", layout);
}

static void print_output(FILE *stream, const struct volume *volume) {
    int64_t shape[4];
    const int rank = volume_shape(volume, shape);
    labelled(stream, "output");
    for (int axis = 0; axis < rank; axis++)
        fprintf(stream, "%s%lld", axis > 0 ? " x " : "", (long long)shape[axis]);
    fprintf(stream, " %s in %s, %s\n", sample_name(volume->type), volume_units(volume),
            text_from_bytes(volume_bytes(volume)).text);
}

static void print_frames(FILE *stream, const char *label, const struct scan_file *file,
                         enum frame_role role) {
    const struct stack *stack = &file->stacks[role];
    labelled(stream, label);
    if (file->has_level[role])
        fprintf(stream, "%g in every pixel\n", file->levels[role]);
    else if (file->scan.frames[role] == 0)
        fputs("none\n", stream);
    else
        fprintf(stream, "%lld, %s, in %s (%s; compression: %s)\n",
                (long long)file->scan.frames[role], sample_name(stack->type), stack->label,
                info_axes(stack).text, codec_name(stack_codec(stack)));
}

/* A value of 0 is unknown. */
static void print_quantity(FILE *stream, const char *label, double value, const char *unit,
                           const char *origin) {
    labelled(stream, label);
    if (value > 0)
        fprintf(stream, "%g %s", value, unit);
    else
        fputs("unknown", stream);
    if (*origin)
        fprintf(stream, " (%s)", origin);
    fputc('\n', stream);
}

static void print_detector(FILE *stream, const struct scan_file *file) {
    const struct scan *scan = &file->scan;
    fprintf(labelled(stream, "detector"), "%lld rows x %lld columns\n", (long long)scan->rows,
            (long long)file->detector_columns);
    if (file->flip != FLIP_NONE)
        fprintf(labelled(stream, "mirrored"), "%s (%s); positions count after that is undone\n",
                flip_name(file->flip), file->flip_origin);
    print_frames(stream, "projections", file, ROLE_PROJECTION);
    print_frames(stream, "flats", file, ROLE_FLAT);
    if (scan->flat_series > 1)
        fprintf(labelled(stream, ""), "in %d series, which are interpolated\n", scan->flat_series);
    if (scan->flat_exposure > 0)
        print_quantity(stream, "", scan->flat_exposure, "of the projections' exposure",
                       file->exposure_origin);
    print_frames(stream, "darks", file, ROLE_DARK);
}

static void print_geometry(FILE *stream, const struct scan_file *file,
                           const struct coverage *coverage) {
    const struct scan *scan = &file->scan;
    const double first = scan->angles[0] * 180 / PI;
    const double last = scan->angles[scan->frames[ROLE_PROJECTION] - 1] * 180 / PI;
    fprintf(labelled(stream, "angles"), "%g to %g degrees, %s (%s)\n", first, last,
            info_coverage(coverage), file->angles_origin);
    print_quantity(stream, "pixel size", scan->pixel_size, "um",
                   file->origins[QUANTITY_PIXEL_SIZE]);
    if (scan->row_size > 0)
        print_quantity(stream, "pixel height", scan->row_size, "um", file->aspect_origin);
    print_quantity(stream, "energy", scan->energy, "keV", file->origins[QUANTITY_ENERGY]);
    print_quantity(stream, "distance", scan->distance, "mm", file->origins[QUANTITY_DISTANCE]);
    if (scan_is_cone(scan))
        fprintf(labelled(stream, "cone beam"),
                "the source is %g mm from the axis and %g mm from the detector\n",
                scan->source_axis, scan->source_detector);
    const struct geometry_words words = geometry_in_words(file);
    if (*words.text)
        fprintf(labelled(stream, "geometry"), "%s\n", words.text);
}

void info_print_scan(FILE *stream, const struct scan_file *file, const struct coverage *coverage,
                     const struct volume *volume, struct scan_needs needs) {
    print_heading(stream, file->path, file->layout);
    if (*file->entry)
        fprintf(labelled(stream, "entry"), "%s\n", file->entry);
    if (*file->keys_origin)
        fprintf(labelled(stream, "image key"), "%s\n", file->keys_origin);
    print_detector(stream, file);
    print_geometry(stream, file, coverage);
    print_output(stream, volume);
    fprintf(
        labelled(stream, "memory"),
        "about %s for a rank's smallest batch on the CPU; %s more in all to hold decoded frames\n",
        text_from_bytes(needs.memory_bytes).text, text_from_bytes(needs.staging_bytes).text);
}

void info_print_scanner(FILE *stream, const struct scanner_file *file,
                        const struct volume *volume) {
    print_heading(stream, file->path, "ring scanner");
    fprintf(labelled(stream, "frames"), "%lld\n", (long long)file->frames[ROLE_PROJECTION]);
    fprintf(labelled(stream, "planes"), "%d\n", file->scanner.planes);
    fprintf(labelled(stream, "projections"), "%d\n", file->scanner.projections);
    fprintf(labelled(stream, "detectors"), "%d\n", scanner_detectors(&file->scanner));
    fprintf(labelled(stream, "reference"), "%lld frames, and %lld dark\n",
            (long long)file->frames[ROLE_FLAT], (long long)file->frames[ROLE_DARK]);
    print_output(stream, volume);
}

static void print_columns(FILE *stream, const struct table *table) {
    enum { PER_LINE = 4 };
    fprintf(stream, "  %-12s", "columns");
    for (int i = 0; table && i < table->column_count; i++) {
        if (i > 0 && i % PER_LINE == 0)
            fprintf(stream, "\n  %-12s", "");
        fprintf(stream, " %s", table->columns[i].name);
    }
    fputc('\n', stream);
}

void info_print_particles(FILE *stream, const struct particle_file *file, int64_t memory_bytes) {
    const struct particle_set *set = &file->set;
    print_heading(stream, file->path, particle_format_name(file->format));
    fprintf(labelled(stream, "particles"), "%lld of %d x %d, %s\n", (long long)set->count, set->box,
            set->box, sample_name(set->type));
    print_quantity(stream, "pixel size", set->pixel_size, "Å", "");
    fprintf(labelled(stream, "poses"), "%s\n", set->has_poses ? "in the table" : "none");
    fprintf(labelled(stream, "CTF"), "%s\n", set->has_ctf ? "in the table" : "none");
    fprintf(labelled(stream, "halves"), "%s\n",
            set->has_halves ? "rlnRandomSubset" : "a seeded split");
    fprintf(labelled(stream, "optics"), "%s\n",
            text_counted(file->optics ? file->optics->rows : 0, "group").text);
    print_columns(stream, file->table);
    fprintf(labelled(stream, "memory"),
            "%s for rank 0 on the CPU; a GPU needs about as much of its own\n",
            text_from_bytes(memory_bytes).text);
}
