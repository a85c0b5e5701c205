/* --beam-hardening auto: fits the polynomial to a miniature of the scan, and tells the user. */
#ifndef RUN_CHECK_HARDENING_SEARCH_H
#define RUN_CHECK_HARDENING_SEARCH_H

#include "core/text.h"
#include "io/scan/scan_file.h"
#include "run/engine/job.h"
#include "tomo/prepare/hardening_passes.h"

/* Collective. `centers` are the axis in the top and the bottom row, on the full detector. A fit
 * that is not trusted gets a warning, and leaves the curve off. */
status hardening_search(const struct job *job, const struct scan_file *file,
                        const double centers[2], struct hardening *curve);

/* As --beam-hardening takes it. */
struct phrase hardening_as_option(struct hardening curve);

#endif
