/* What became of one scan of a batch. Each has an entry, a small JSON file in <folder>/.batch that
 * only its own ranks write; so shards need no word with each other, and a kill loses none. No call
 * is collective. */
#ifndef IO_REPORT_SUMMARY_ENTRY_H
#define IO_REPORT_SUMMARY_ENTRY_H

#include "io/file/name_list.h"
#include "io/text/json.h"

#define SUMMARY_ENTRIES ".batch"

enum entry_state { ENTRY_PENDING, ENTRY_DONE, ENTRY_FAILED, ENTRY_SKIPPED };

/* A number that is not known is NAN, and a hash 0. */
struct summary_entry {
    enum entry_state state;
    uint64_t request; /* a hash of what the scan was last asked to be */
    char *message;    /* or NULL */

    /* The rest describes the output that is there, even after a later attempt has failed. */
    bool is_map;
    bool made_preview; /* known only from a report */
    double seconds, center, resolution, resolution_masked;
    char confidence[16];
    char verdict[16]; /* of the check; "" if there was none */
    char version[32]; /* of the program that made it; "" if it is not known */
    int64_t resumed_slices, peak_memory_bytes;
    struct name_list warnings;
    /* Hashes, as last listed: the input's path, the way to it from the output, and the cells. */
    uint64_t place, route, cells;
    uint64_t mark;         /* from output_survey_mark */
    json_t *asked, *input; /* as in the output's record; an MRC file has no other */
    json_t *picture;       /* a PNG in base 64 */
};

/* Frees what it holds, and leaves it empty. */
void summary_entry_clear(struct summary_entry *entry);
const char *summary_entry_state_name(enum entry_state state);
/* Whether it is done, and the check doubts its geometry. */
bool summary_entry_is_doubtful(const struct summary_entry *entry);

/* Of the entry, with ".json", or of a file beside it. Newly allocated; NULL when out of memory. */
char *summary_entry_path(const char *folder, const char *output, const char *ending);
/* An empty one if there is none. */
struct summary_entry summary_entry_load(const char *folder, const char *output);
status summary_entry_save(const char *folder, const char *output,
                          const struct summary_entry *entry);

/* The entry of a scan whose job gave this report. */
struct summary_entry summary_entry_from_report(const json_t *report);
/* The fields that a batch's report has for the scan; a new reference. */
json_t *summary_entry_describe(const struct summary_entry *entry);
/* Gives the entry a small copy of the picture at `path`, if that can be read. */
void summary_entry_add_picture(struct summary_entry *entry, const char *path);

#endif
