/* What the user asked for, in groups; a function takes the groups that it uses. The table in
 * options.c fills them in. A group's `given` tells the user's choice from a default. */
#ifndef RUN_OPTIONS_SETTINGS_H
#define RUN_OPTIONS_SETTINGS_H

#include "core/request/output_request.h"
#include "core/request/scan_request.h"
#include "run/options/groups/align.h"
#include "run/options/groups/batch.h"
#include "run/options/groups/cleaning.h"
#include "run/options/groups/general.h"
#include "run/options/groups/grid.h"
#include "run/options/groups/particles.h"
#include "run/options/groups/phantom.h"
#include "run/options/groups/project.h"
#include "run/options/groups/reconstruction.h"
#include "run/options/groups/record.h"
#include "run/options/groups/refine.h"
#include "run/options/groups/reporting.h"
#include "run/options/groups/resources.h"
#include "run/options/groups/sweep.h"
#include "run/options/groups/volume.h"

struct settings {
    struct scan_request scan;
    struct cleaning_settings cleaning;
    struct reconstruction_settings reconstruction;
    struct grid_settings grid;
    struct sweep_settings sweep;
    struct volume_settings volume;
    struct output_request output;
    struct particle_settings particles;
    struct align_settings align;
    struct refine_settings refine;
    struct phantom_settings phantom;
    struct project_settings project;
    struct batch_settings batch;
    struct resource_settings resources;
    struct reporting_settings reporting;
    struct general_settings general;
    struct record_settings record;
};

#endif
