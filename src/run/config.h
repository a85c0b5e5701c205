/* --config: options from an INI file, or from the record in an earlier output. */
#ifndef RUN_CONFIG_H
#define RUN_CONFIG_H

#include "core/observer.h"
#include "run/options/arguments.h"

/* Takes from that file the options that have not been given yet. Not collective. */
status config_apply(struct observer *observer, struct arguments *arguments);
/* The same from an earlier output that --config does not name, with the geometry that --calibrate
 * found for it. */
status config_take_output(struct observer *observer, struct arguments *arguments, const char *path);
/* Names the options that were chosen for one scan, such as its centre, if `input` is another. */
void config_warn_of_inherited(struct observer *observer, const struct record_settings *record,
                              const char *input);

#endif
