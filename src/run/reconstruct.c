#include "run/reconstruct.h"

#include "core/text.h"
#include "io/frames/files/frame_files.h"
#include "io/particles/particle_file.h"
#include "io/scan/foreign_scan.h"
#include "io/scanner/scanner_file.h"
#include "run/make_scan/copy_job.h"
#include "run/make_scan/phantom_job.h"
#include "run/particles/convert_job.h"
#include "run/particles/map_job.h"
#include "run/particles/particle_info.h"
#include "run/particles/particle_phantom.h"
#include "run/scanner/scanner_job.h"
#include "run/scanner/scanner_output.h"
#include "run/tomo/tomo_info.h"
#include "run/tomo/tomo_job.h"

#include <unistd.h>

unsigned command_kind_of(const struct settings *settings, const char *input) {
    if (scanner_file_is(input, settings->scan.scanner != NULL))
        return FOR_SCANNER;
    if (particle_format_of(input) != FORMAT_NONE)
        return FOR_MAP;
    /* An input that is not there at all is the better thing to complain of. */
    return access(input, R_OK) == 0 || frame_files_is_pattern(input) ? FOR_VOLUME : FOR_RECONSTRUCT;
}

static const char *noun_of(unsigned kind) {
    switch (kind) {
    case FOR_MAP:
    case FOR_PARTICLE_PHANTOM:
    case FOR_PARTICLE_CONVERT:
        return "particles";
    case FOR_SCANNER:
    case FOR_SCANNER_PHANTOM:
    case FOR_SCANNER_CONVERT:
        return "a ring scanner";
    case FOR_SCAN_PHANTOM:
        return "a scan; add --particles or --scanner";
    case FOR_SCAN_CONVERT:
        return "frames in files";
    default:
        return "a tomographic scan";
    }
}

status command_narrow(struct arguments *arguments, unsigned kind) {
    return arguments_narrow(arguments, kind, noun_of(kind));
}

status command_reconstruct(struct job *job, struct arguments *arguments, const char *input) {
    unsigned kind = job->ranks->rank == 0 ? command_kind_of(job->settings, input) : 0;
    ranks_broadcast(job->ranks, &kind, sizeof kind);
    /* Its job says what is wrong with the shape. */
    if (job->settings->scan.scanner && kind != FOR_MAP)
        kind = FOR_SCANNER;
    const status result = ranks_agree(job->ranks, command_narrow(arguments, kind));
    if (result)
        return result;
    if (kind == FOR_MAP)
        return map_job_run(job, input);
    if (kind == FOR_SCANNER)
        return scanner_job_run(job, input);
    return tomo_job_run(job, input);
}

status command_describe(struct observer *observer, const struct settings *settings,
                        const char *input, FILE *text, struct input_info *info) {
    const unsigned kind = command_kind_of(settings, input);
    if (kind == FOR_MAP)
        return particle_info(observer, settings, input, text, info);
    if (kind == FOR_SCANNER)
        return scanner_info(observer, settings, input, text, info);
    return tomo_info(observer, settings, input, text, info);
}

status command_phantom(struct job *job, struct arguments *arguments, const char *output) {
    unsigned kind = FOR_SCAN_PHANTOM;
    if (job->settings->phantom.particles > 0)
        kind = FOR_PARTICLE_PHANTOM;
    else if (job->settings->scan.scanner)
        kind = FOR_SCANNER_PHANTOM;
    const status result = command_narrow(arguments, kind);
    if (result)
        return result;
    if (kind == FOR_PARTICLE_PHANTOM)
        return particle_phantom_run(job, output);
    if (kind == FOR_SCANNER_PHANTOM)
        return scanner_phantom_run(job, output);
    return phantom_job_run(job, output);
}

static unsigned conversion_of(const struct scan_request *request, const char *input) {
    if (request->scanner || text_ends_with(input, ".fx"))
        return FOR_SCANNER_CONVERT;
    if (frame_files_are_named(input) || foreign_scan_is(input))
        return FOR_SCAN_CONVERT;
    /* An input that is not there at all is the better thing to complain of. */
    return access(input, R_OK) == 0 ? FOR_PARTICLE_CONVERT : FOR_CONVERT;
}

status command_convert(struct job *job, struct arguments *arguments, const char *input,
                       const char *output) {
    unsigned kind = job->ranks->rank == 0 ? conversion_of(&job->settings->scan, input) : 0;
    ranks_broadcast(job->ranks, &kind, sizeof kind);
    const status result = command_narrow(arguments, kind);
    if (result)
        return result;
    if (kind == FOR_SCANNER_CONVERT)
        return scanner_convert_run(job, input, output);
    if (kind == FOR_SCAN_CONVERT)
        return copy_job_run(job, input, output);
    return convert_job_run(job, input, output);
}
