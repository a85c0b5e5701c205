/* Tables of named columns, as in a STAR file. A cell keeps the text that it was read as. */
#ifndef CORE_TABLE_H
#define CORE_TABLE_H

#include "core/status.h"
#include "core/text.h"

enum { TABLE_MOST_COLUMNS = 1024, MOST_TABLES = 1024 };
#define TABLE_MOST_ROWS ((int64_t)1 << 28)

/* It has either texts or numbers. */
struct column {
    char *name;
    const char **texts;
    double *numbers;
    char *storage; /* of the texts, where the column owns them */
};

struct table {
    char *name;
    int64_t rows;
    struct column *columns;
    int column_count;
    bool is_list; /* written as name-value pairs, not as a loop */
};

/* Zero it first. */
struct tables {
    struct table *list[MOST_TABLES];
    int count;
    char *storage; /* of texts that no column owns */
};

/* These give NULL, with the status message set, past a limit or when out of memory. */
struct table *tables_add(struct tables *tables, const char *name, int64_t rows);
/* An empty column; one that is already there is emptied. Earlier pointers to columns go stale. */
struct column *table_set(struct table *table, const char *name);
/* The same with zeroed numbers, which it gives. */
double *table_set_numbers(struct table *table, const char *name);
/* The same with room for texts shorter than `width`, which it gives: row r is at r·width. */
char *table_set_texts(struct table *table, const char *name, int64_t width);
/* A column with one number throughout; false on failure. */
bool table_fill(struct table *table, const char *name, double value);
/* Multiplies a column, if the table is there and has it with only numbers; false on failure. */
bool table_scale(struct table *table, const char *name, double factor);
/* False if `from` is no column of texts, or is `to` itself, or on failure. */
bool table_copy_texts(struct table *table, const char *from, const char *to);
/* Removes the column, if it is there. Earlier pointers to columns go stale. */
void table_remove(struct table *table, const char *name);
void tables_free(struct tables *tables);

/* NULL if there is none; `table` may be NULL too. */
struct table *tables_find(const struct tables *tables, const char *name);
const struct column *table_find(const struct table *table, const char *name);

/* False if the cell is not a finite number. */
bool column_number(const struct column *column, int64_t row, double *value);
/* `spare` holds the text of a number. */
const char *column_text(const struct column *column, int64_t row, struct phrase *spare);

#endif
