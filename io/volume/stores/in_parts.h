/* What the stores in parts share. Their state begins with a `struct parts`. The functions are as in
 * struct volume_store. */
#ifndef IO_VOLUME_STORES_IN_PARTS_H
#define IO_VOLUME_STORES_IN_PARTS_H

#include "io/volume/store.h"

bool in_parts_resume(struct store *store);
status in_parts_create(struct store *store, const struct record *record);
/* Collective, for `create_together`. The ranks take turns to call `create_part`. */
status in_parts_create_each(struct store *store,
                            status (*create_part)(struct store *store, int64_t part,
                                                  const char *path));
status in_parts_confirm(const struct store *store);
status in_parts_publish(const struct store *store, const struct record *record,
                        const uint64_t *checksums);
void in_parts_abandon(const struct store *store);

#endif
