#include "cli/commands.h"

#include "cli/crash_watch.h"
#include "cli/info.h"
#include "cli/probe.h"
#include "core/text.h"
#include "run/batch/batch.h"
#include "run/particles/align/align_job.h"
#include "run/project/project_job.h"
#include "run/reconstruct.h"
#include "run/refine/refine_job.h"
#include "run/sweep/sweep_job.h"
#include "run/verify/verify_job.h"

#include <string.h>

static status reconstruct(struct job *job, struct arguments *arguments) {
    return command_reconstruct(job, arguments, arguments->operands[0]);
}

static status verify(struct job *job, struct arguments *arguments) {
    return verify_job_run(job, arguments->operands[0], probe_record, stdout);
}

static status sweep(struct job *job, struct arguments *arguments) {
    return sweep_job_run(job, &arguments->settings, arguments->operands[0]);
}

static status project(struct job *job, struct arguments *arguments) {
    return project_job_run(job, arguments, arguments->operands[0]);
}

static status phantom(struct job *job, struct arguments *arguments) {
    return command_phantom(job, arguments, arguments->operands[0]);
}

static status convert(struct job *job, struct arguments *arguments) {
    return command_convert(job, arguments, arguments->operands[0], arguments->operands[1]);
}

static status align(struct job *job, struct arguments *arguments) {
    return align_job_run(job, arguments->operands[0]);
}

static status refine(struct job *job, struct arguments *arguments) {
    return refine_job_run(job, arguments->operands[0]);
}

static status batch(struct job *job, struct arguments *arguments) {
    static const struct batch_guard guard = {.probe = probe_scan,
                                             .probe_record = probe_record,
                                             .watch = crash_watch_begin,
                                             .end_watch = crash_watch_end};
    return batch_run(job, arguments, &guard, stdout);
}

const struct command commands[] = {
    {.name = "",
     .operands = "INPUT",
     .summary = "a volume from a scan, or a map from particles",
     .options = FOR_RECONSTRUCT,
     .operand_count = 1,
     .starts_device = true,
     .run = reconstruct},
    {.name = "info",
     .operands = "INPUT...",
     .summary = "what is in a file, and what a run needs",
     .options = FOR_INFO,
     .operand_count = ANY_NUMBER,
     .run = command_info},
    {.name = "phantom",
     .operands = "OUT.h5",
     .summary = "simulate a scan or particles with a known answer",
     .options = FOR_PHANTOM,
     .operand_count = 1,
     .run = phantom},
    {.name = "sweep",
     .operands = "INPUT",
     .summary = "one slice at many centres, rolls or laminography angles",
     .options = FOR_SWEEP,
     .operand_count = 1,
     .starts_device = true,
     .run = sweep},
    {.name = "project",
     .operands = "VOLUME --like SCAN",
     .summary = "a volume's line integrals in a scan's geometry",
     .options = FOR_PROJECT,
     .operand_count = 1,
     .starts_device = true,
     .run = project},
    {.name = "batch",
     .operands = "INPUT... -o DIR",
     .summary = "many scans, from files, folders or a CSV manifest",
     .options = FOR_BATCH | FOR_RECONSTRUCT,
     .operand_count = ANY_NUMBER,
     .probes_files = true,
     .run = batch},
    {.name = "verify",
     .operands = "OUTPUT",
     .summary = "check a volume against its checksums",
     .options = FOR_VERIFY,
     .operand_count = 1,
     .probes_files = true,
     .run = verify},
    {.name = "align",
     .operands = "PARTICLES",
     .summary = "make 2D classes, or find poses against references or a map",
     .options = FOR_ALIGN,
     .operand_count = 1,
     .run = align},
    {.name = "refine",
     .operands = "PARTICLES --map START",
     .summary = "refine a structure from a rough map",
     .options = FOR_REFINE,
     .operand_count = 1,
     .starts_device = true,
     .run = refine},
    {.name = "convert",
     .operands = "INPUT OUT.h5",
     .summary = "frames or a ring scanner's files to HDF5; particles also to STAR",
     .options = FOR_CONVERT,
     .operand_count = 2,
     .run = convert},
};
const size_t command_count = COUNT_OF(commands);

/* Reconstruction if the word names no command. */
static const struct command *command_named(const char *word) {
    for (size_t i = 1; i < command_count && word; i++)
        if (strcmp(commands[i].name, word) == 0)
            return &commands[i];
    return &commands[0];
}

/* NULL if the word is far from every command's name. */
static const struct command *command_near(const char *word) {
    for (size_t i = 1; i < command_count && !strchr(word, '.'); i++)
        if (text_distance(word, commands[i].name) <= 2)
            return &commands[i];
    return NULL;
}

/* `topic` is the word after "help", or NULL. */
static status check_topic(const char *topic) {
    const bool is_general = !topic || *topic == '-' || strcmp(topic, "help") == 0;
    if (is_general || *command_named(topic)->name)
        return STATUS_OK;
    const struct command *near = command_near(topic);
    if (near)
        return fail_input("unknown command %s; did you mean %s?", topic, near->name);
    return fail_input("unknown command %s; `recon_mpi help` lists the commands", topic);
}

static status parse_help(const char *topic, const struct command **command,
                         struct arguments *arguments) {
    *command = command_named(topic);
    const status result = arguments_start((*command)->options, arguments);
    arguments->settings.general.help = true;
    if (result)
        return result;
    return check_topic(topic);
}

status command_parse(int count, char **words, const struct command **command,
                     struct arguments *arguments) {
    const char *first = count > 1 ? words[1] : "";
    if (strcmp(first, "help") == 0)
        return parse_help(count > 2 ? words[2] : NULL, command, arguments);
    *command = command_named(first);
    const int after_name = *(*command)->name ? 2 : 1;
    return arguments_parse((*command)->options, count, words, after_name, arguments);
}

status command_check_operands(const struct command *command, const struct arguments *arguments) {
    const bool has_name = *command->name;
    const char *space = has_name ? " " : "";
    if (arguments->operand_count < larger(1, command->operand_count))
        return fail_input(
            "a file name is missing. Usage: recon_mpi%s%s %s [options]; --help lists them", space,
            command->name, command->operands);
    if (arguments->operand_count == command->operand_count || command->operand_count == ANY_NUMBER)
        return STATUS_OK;
    const char *first = arguments->operands[0];
    if (!has_name && *command_named(first)->name)
        return fail_input("the command %s must come before the options", first);
    if (!has_name && command_near(first))
        return fail_input("unknown command %s; did you mean %s?", first, command_near(first)->name);
    if (arguments->operand_count > command->operand_count + 1)
        return fail_input(
            "recon_mpi%s%s takes %s, and %s is one too many. For frames in files, give their "
            "folder, or put their pattern in quotes; for several scans, use recon_mpi batch",
            space, command->name, command->operands, arguments->operands[command->operand_count]);
    return fail_input("recon_mpi%s%s takes %s, and %s is one too many%s", space, command->name,
                      command->operands, arguments->operands[command->operand_count],
                      has_name ? "" : "; the output is named with -o");
}
