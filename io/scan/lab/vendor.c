#include "io/scan/lab/vendor.h"

status vendor_read(const struct vendor *vendor, const struct lab_reading *reading,
                   struct lab_scan *scan) {
    const status result = vendor->read(reading, scan);
    const struct failure *fault = &reading->description->fault;
    return !result && failure_happened(fault) ? failure_adopt(fault) : result;
}

status vendor_refuse_mode(const struct description *description, const char *mode,
                          const char *section, const char *key, const char *advice) {
    return fail_input("%s describes %s ([%s] %s = %.40s), which is not supported%s%s",
                      description->path, mode, section, key,
                      description_last_text(description, section, key), *advice ? ". " : "",
                      advice);
}

void vendor_warn_of_sign(const struct lab_reading *reading, const char *key, const char *option,
                         double applied, double opposite) {
    log_warning(reading->observer,
                "%s: %s is applied as %s %g, but no real scan has confirmed its sign; if the check "
                "finds a misfit, try %s %g",
                reading->description->path, key, option, applied, option, opposite);
}
