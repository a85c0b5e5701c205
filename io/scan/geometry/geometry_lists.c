/* Reads the files of shifts and of views. */
#include "io/scan/geometry/described_geometry.h"

#include "core/memory.h"
#include "io/text/view_list.h"

status described_geometry_read(const struct geometry_request *request, const struct scan *whole,
                               struct described_geometry *geometry) {
    const int64_t count = whole->frames[ROLE_PROJECTION];
    *geometry = (struct described_geometry){
        .terms = *request, .count = count, .rows = whole->rows, .columns = whole->columns};
    if (request->cone_views && request->parallel_views)
        return fail_input("give --cone-views or --parallel-views, not both");
    if (geometry_request_views(request)) {
        geometry->views = memory_zeroed(count, sizeof *geometry->views);
        if (!geometry->views)
            return fail_memory("the views");
        return view_list_read(geometry_request_views(request), count, geometry->views);
    }
    if (!geometry_request_shifts(request))
        return STATUS_OK;
    geometry->shifts = memory_zeroed(count, sizeof *geometry->shifts);
    if (!geometry->shifts)
        return fail_memory("the shifts");
    return shift_list_read(request->shifts, count, geometry->shifts);
}
