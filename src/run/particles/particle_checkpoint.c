#include "run/particles/particle_checkpoint.h"

#include "core/checksum.h"
#include "io/inputs/inputs.h"
#include "run/option_record.h"

struct signature particle_checkpoint_sign(const struct job *job,
                                          const struct checkpoint_source *source) {
    struct record_settings record = job->settings->record;
    for (const char *const *name = source->free_options; *name; name++)
        option_texts_remove(&record.effective, *name);
    json_t *fingerprint = inputs_fingerprint(source->inputs);
    const uint64_t input =
        json_hash(hash_bytes(0, source->sizes, sizeof source->sizes), fingerprint);
    json_decref(fingerprint);
    return (struct signature){.input = input, .settings = option_record_signature(&record)};
}

const char *particle_checkpoint_objection(enum checkpoint_state state, struct signature saved,
                                          struct signature own) {
    if (state == CHECKPOINT_DAMAGED)
        return "is damaged";
    if (saved.settings != own.settings)
        return "was made with other settings, or by another release";
    if (saved.input != own.input)
        return "was made from another input, or before it changed";
    return NULL;
}

void particle_checkpoint_drop(const struct job *job, const char *output, const char *path,
                              const char *objection) {
    log_warning(job->observer, "starting afresh: the checkpoint %s %s", path, objection);
    checkpoint_remove(output);
}
