#include "io/scan/folder/folder_logs.h"

#include "core/text.h"
#include "io/file/paths.h"
#include "io/scan/folder/frame_names.h"
#include "io/scan/scan_opening.h"

/* Some cameras write a text file for every frame. */
enum { MOST_OTHER_LOGS = 16 };

/* Those whose names speak of angles. */
struct named_logs {
    struct name_list sure;  /* with no strange word */
    struct name_list loose; /* with some */
};

static status sort_log(const struct folder_parts *parts, const char *path, bool is_above,
                       struct named_logs *named, struct name_list *others) {
    const struct name_meaning meaning = name_meaning_of(path_name(path), parts->own_name);
    if (meaning.is_of_other_scan || meaning.role != ROLE_PROJECTION || meaning.is_derived ||
        path_is_special(path) || (is_above && meaning.other_words))
        return STATUS_OK;
    if (meaning.says_angles)
        return name_list_add(meaning.other_words ? &named->loose : &named->sure, path);
    return others->count < MOST_OTHER_LOGS ? name_list_add(others, path) : STATUS_OK;
}

static status search(const struct folder_parts *parts, bool is_above,
                     struct scan_opening *opening) {
    const struct name_list *texts = is_above ? &parts->above.texts : &parts->here.texts;
    struct named_logs named = {0};
    status result = STATUS_OK;
    for (int64_t i = 0; i < texts->count && !result; i++)
        result = sort_log(parts, texts->names[i], is_above, &named, &opening->other_logs);
    const struct name_list *best = named.sure.count > 0 ? &named.sure : &named.loose;
    if (!result && best->count > 1)
        result =
            fail_input("both %s and %s could list this scan's angles; choose with --angles FILE",
                       best->names[0], best->names[1]);
    if (!result && best->count == 1)
        text_append(opening->angle_log, ORIGIN_SIZE, "%s", best->names[0]);
    name_list_free(&named.sure);
    name_list_free(&named.loose);
    return result;
}

status folder_find_logs(const struct folder_parts *parts, bool looks_above,
                        struct scan_opening *opening) {
    const status result = search(parts, false, opening);
    if (result || *opening->angle_log || !looks_above)
        return result;
    return search(parts, true, opening);
}

bool folder_has_log_of_angles(const char *folder) {
    struct scan_opening opening = {0};
    struct folder_parts parts = {0};
    /* The search fails if there are two. */
    const bool has = !folder_listing_read(folder, &parts.here) &&
                     (search(&parts, false, &opening) || *opening.angle_log);
    folder_parts_free(&parts);
    name_list_free(&opening.other_logs);
    return has;
}
