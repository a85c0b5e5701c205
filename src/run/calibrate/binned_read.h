/* Reads all views of a scan, binned, for calibration. Not collective. */
#ifndef RUN_CALIBRATE_BINNED_READ_H
#define RUN_CALIBRATE_BINNED_READ_H

#include "core/budget.h"
#include "io/scan/scan_file.h"
#include "tomo/calibrate/binned_scan.h"

/* Fills a scan that is outlined. Its buffers take what the budget has left. Free the scan even
 * after failure. */
status binned_scan_read(const struct scan_file *file, const struct budget *budget, int threads,
                        struct binned_scan *binned);

#endif
