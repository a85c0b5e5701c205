#include "io/particles/particle_select.h"

#include "core/memory.h"
#include "io/text/name_map.h"

#include <stdlib.h>

/* A double holds so many digits. Longer numbers are identifiers, and are compared as text. */
enum { MOST_DIGITS = 15 };

/* One value that a column may have. */
struct wish {
    const char *name, *value;
    const struct column *column;
    bool in_optics, is_number, was_met;
    double number;
};

struct selection {
    struct particle_file *file;
    struct wish *wishes;
    int count;
    int64_t *groups; /* each row's optics group; −1 if it has none */
};

static const struct column *nearest_column(const struct table *table, const char *name) {
    for (int i = 0; table && i < table->column_count; i++)
        if (strcasestr(table->columns[i].name, name) ||
            text_distance(table->columns[i].name, name) <= 2)
            return &table->columns[i];
    return NULL;
}

/* A STAR file has a _ before the name, and cryoSPARC has slashes where its columns have dots. */
static status find_column(const struct particle_file *file, char *name, struct wish *wish) {
    name += *name == '_';
    for (char *slash = strchr(name, '/'); slash && !table_find(file->table, name);
         slash = strchr(slash, '/'))
        *slash = '.';
    const struct column *own = table_find(file->table, name);
    *wish = (struct wish){
        .name = name, .column = own ? own : table_find(file->optics, name), .in_optics = !own};
    if (wish->column)
        return STATUS_OK;
    const struct column *near = nearest_column(file->table, name);
    if (near)
        return fail_input("--select: %s has no column %s; did you mean %s?", file->path, name,
                          near->name);
    return fail_input("--select: %s has no column %s; `recon_mpi info` lists its columns",
                      file->path, name);
}

/* The wishes point into `text`. */
static status parse_wishes(char *text, struct selection *selection) {
    struct wish wish = {0};
    for (char *item = strsep(&text, ","); item; item = strsep(&text, ",")) {
        char *equals = strchr(item, '=');
        if (equals)
            *equals = '\0';
        const char *value = text_trim(equals ? equals + 1 : item);
        const char *name = equals ? text_trim(item) : wish.name;
        if (!name || !*name || !*value || strpbrk(name, "<>!"))
            return fail_input("--select takes COLUMN=VALUE, as in rlnClassNumber=2, and then more "
                              "values or columns after commas; it has no <, > or !=");
        const status result =
            equals ? find_column(selection->file, text_trim(item), &wish) : STATUS_OK;
        if (result)
            return result;
        wish.value = value;
        wish.is_number =
            strspn(value, "0123456789") <= MOST_DIGITS && text_to_real(value, &wish.number);
        selection->wishes[selection->count++] = wish;
    }
    return STATUS_OK;
}

/* The same for 1, 1.0 and 01. */
static const char *group_key(const struct column *numbers, int64_t row, struct phrase *spare) {
    double number = 0;
    if (!column_number(numbers, row, &number))
        return "";
    return column_text(&(struct column){.numbers = &number}, 0, spare);
}

/* A table that cannot be joined to its optics is refused later, with the reason. */
static status find_groups(const struct selection *selection) {
    const struct particle_file *file = selection->file;
    const struct column *own = table_find(file->table, "rlnOpticsGroup");
    const struct column *numbers = table_find(file->optics, "rlnOpticsGroup");
    struct name_map rows = {0};
    struct phrase spare;
    status result = STATUS_OK;
    for (int64_t group = numbers ? file->optics->rows - 1 : -1; group >= 0 && !result; group--)
        result = name_map_set(&rows, group_key(numbers, group, &spare), group);
    const int64_t only_group = file->optics && file->optics->rows == 1 ? 0 : -1;
    for (int64_t row = 0; row < file->table->rows; row++)
        selection->groups[row] =
            own && numbers ? name_map_get(&rows, group_key(own, row, &spare)) : only_group;
    name_map_free(&rows);
    return result;
}

static bool is_met(const struct wish *wish, int64_t place) {
    if (place < 0)
        return false;
    double number = 0;
    struct phrase spare;
    if (wish->is_number && column_number(wish->column, place, &number))
        return number == wish->number;
    return strcmp(column_text(wish->column, place, &spare), wish->value) == 0;
}

/* Whether the row has one of the values that are wished for in that column. Notes those it has. */
static bool meets_column(const struct selection *selection, const struct column *column,
                         int64_t row) {
    bool meets_one = false;
    for (int i = 0; i < selection->count; i++) {
        struct wish *wish = &selection->wishes[i];
        if (wish->column == column && is_met(wish, wish->in_optics ? selection->groups[row] : row))
            meets_one = wish->was_met = true;
    }
    return meets_one;
}

static bool is_wanted(const struct selection *selection, int64_t row) {
    const struct wish *wishes = selection->wishes;
    bool meets_all = true;
    for (int i = 0; i < selection->count; i++)
        if (i == 0 || wishes[i].column != wishes[i - 1].column)
            meets_all &= meets_column(selection, wishes[i].column, row);
    return meets_all;
}

/* The rows are in rising order. */
static void keep_rows(struct table *table, const int64_t *rows, int64_t count) {
    for (int i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        for (int64_t row = 0; row < count; row++) {
            if (column->texts)
                column->texts[row] = column->texts[rows[row]];
            else
                column->numbers[row] = column->numbers[rows[row]];
        }
    }
    table->rows = count;
}

/* So that the map takes the pixel size of a group that is in it. */
static status keep_used_groups(const struct selection *selection) {
    const struct particle_file *file = selection->file;
    int64_t *used = memory_zeroed(file->optics->rows, sizeof *used);
    if (!used)
        return fail_memory("the selection");
    bool has_all_groups = true;
    for (int64_t row = 0; row < file->set.count; row++) {
        const int64_t group = selection->groups[file->selected[row]];
        has_all_groups &= group >= 0;
        if (group >= 0)
            used[group] = true;
    }
    int64_t count = 0;
    for (int64_t group = 0; group < file->optics->rows; group++)
        if (used[group])
            used[count++] = group;
    if (has_all_groups)
        keep_rows(file->optics, used, count);
    free(used);
    return STATUS_OK;
}

static status apply_wishes(struct observer *observer, const char *text,
                           const struct selection *selection) {
    struct particle_file *file = selection->file;
    const int64_t all = file->table->rows;
    int64_t count = 0;
    for (int64_t row = 0; row < all; row++)
        if (is_wanted(selection, row))
            file->selected[count++] = row;
    if (count == 0)
        return fail_input("--select %s leaves none of the %s of %s", text,
                          text_counted(all, "row").text, file->path);
    for (int i = 0; i < selection->count; i++)
        if (!selection->wishes[i].was_met)
            log_warning(observer, "--select: no row has %s=%s", selection->wishes[i].name,
                        selection->wishes[i].value);
    log_info(observer, "--select keeps %lld of %s", (long long)count,
             text_counted(all, "row").text);
    keep_rows(file->table, file->selected, count);
    file->set.count = count;
    return file->optics ? keep_used_groups(selection) : STATUS_OK;
}

status particle_select(struct observer *observer, const char *wishes, struct particle_file *file) {
    char *text = strdup(wishes);
    struct selection selection = {
        .file = file,
        .wishes = memory_zeroed((int64_t)strlen(wishes), sizeof *selection.wishes),
        .groups = memory_zeroed(file->table->rows, sizeof *selection.groups)};
    file->selected = memory_zeroed(file->table->rows, sizeof *file->selected);
    const bool has_memory = text && selection.wishes && selection.groups && file->selected;
    status result = has_memory ? parse_wishes(text, &selection) : fail_memory("the selection");
    if (!result)
        result = find_groups(&selection);
    if (!result)
        result = apply_wishes(observer, wishes, &selection);
    free(selection.groups);
    free(selection.wishes);
    free(text);
    return result;
}

void particle_warn_of_classes(struct observer *observer, const struct particle_file *file) {
    enum { MOST_NAMED = 8 };
    const struct column *column = table_find(file->table, "rlnClassNumber");
    double classes[MOST_NAMED + 1];
    int count = 0;
    for (int64_t row = 0; column && row < file->table->rows && count <= MOST_NAMED; row++) {
        if (!column_number(column, row, &classes[count]))
            continue;
        int first = 0;
        while (classes[first] != classes[count])
            first++;
        count += first == count;
    }
    if (count < 2)
        return;
    qsort(classes, (size_t)count, sizeof *classes, compare_doubles);
    char list[256] = "";
    for (int i = 0; i < smaller(count, MOST_NAMED); i++)
        text_append(list, sizeof list, "%s%g", i > 0 ? ", " : "", classes[i]);
    log_warning(observer,
                "several classes are merged into one map (rlnClassNumber is %s%s); --select "
                "rlnClassNumber=%g takes one of them",
                list, count > MOST_NAMED ? " and more" : "", classes[0]);
}
