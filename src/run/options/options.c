#include "run/options/options.h"

#include "core/data/particle.h"
#include "core/table.h"
#include "run/options/settings.h"

#include <assert.h>

#define AT(field) offsetof(struct settings, field)
#define HEADING(text, where) \
    { .help = (text), .commands = (where) }

enum {
    SCAN = FOR_VOLUME | FOR_SWEEP | FOR_INFO | FOR_ARRAYS,
    VIEWS = SCAN | FOR_PROJECT | FOR_ARRAY_PROJECT, /* what gives a scan its shape and geometry */
    GEOMETRY = VIEWS | FOR_SCAN_CONVERT | FOR_SCAN_PHANTOM,
    SCAN_FILES = SCAN & ~FOR_LIBRARY,
    VIEW_FILES = VIEWS & ~FOR_LIBRARY,
    VOLUMES = FOR_VOLUME | FOR_SWEEP | FOR_SCANNER,
    SLICES = VOLUMES | FOR_INFO,
    FRAMES_PHANTOM = FOR_SCAN_PHANTOM | FOR_SCANNER_PHANTOM,
    PARTICLES = FOR_MAP | FOR_INFO | FOR_ALIGN | FOR_REFINE,
    DEVICES = FOR_RECONSTRUCT | FOR_SWEEP | FOR_ALIGN | FOR_REFINE | FOR_PROJECT,
    WRITERS = FOR_ALL & ~(FOR_INFO | FOR_VERIFY)
};

/* The rows are kept by subject, and stand in the order of the help. The words of a choice are in
 * the order of its enum. */
// clang-format off
const struct option options[] = {
#include "run/options/rows/batch.inc"
#include "run/options/rows/project.inc"
#include "run/options/rows/tomography.inc"
#include "run/options/rows/cleaning.inc"
#include "run/options/rows/scan.inc"
#include "run/options/rows/geometry.inc"
#include "run/options/rows/refine.inc"
#include "run/options/rows/particles.inc"
#include "run/options/rows/phantom.inc"
#include "run/options/rows/output.inc"
#include "run/options/rows/general.inc"
};
// clang-format on

const size_t option_count = COUNT_OF(options);
static_assert(COUNT_OF(options) <= MOST_OPTIONS, "struct option_texts must hold them all");
