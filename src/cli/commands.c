#include "cli/commands.h"

#include "core/text.h"
#include "run/phantom_job.h"
#include "run/tomo_job.h"

static status reconstruct(const struct invocation *invocation) {
    const struct arguments *arguments = invocation->arguments;
    return tomo_job_run(invocation->ranks, invocation->context, &arguments->settings,
                        arguments->operands[0], invocation->started);
}

static status phantom(const struct invocation *invocation) {
    const struct arguments *arguments = invocation->arguments;
    return phantom_job_run(invocation->ranks, &arguments->settings, arguments->operands[0]);
}

const struct command commands[] = {
    {"", "INPUT", "reconstruct a scan", FOR_RECONSTRUCT, false, reconstruct},
    {"info", "INPUT...", "what is in a scan, and what a run needs", FOR_INFO, true, command_info},
    {"phantom", "OUT.h5", "simulate a scan with a known answer", FOR_PHANTOM, false, phantom}};
const size_t command_count = COUNT_OF(commands);

const struct command *command_named(const char *word) {
    for (size_t i = 1; i < command_count && word; i++)
        if (strcmp(commands[i].name, word) == 0)
            return &commands[i];
    return &commands[0];
}

status command_check_operands(const struct command *command, const struct arguments *arguments) {
    const char *space = *command->name ? " " : "";
    if (arguments->operand_count == 0)
        return fail_input(
            "a file name is missing. Usage: recon_mpi%s%s %s [options]; --help lists them", space,
            command->name, command->operands);
    if (arguments->operand_count == 1 || command->takes_many)
        return STATUS_OK;
    const char *first = arguments->operands[0];
    for (size_t i = 1; i < command_count && !*command->name; i++) {
        if (strcmp(first, commands[i].name) == 0)
            return fail_input("the command %s must come before the options", first);
        if (text_distance(first, commands[i].name) <= 2 && !strchr(first, '.'))
            return fail_input("unknown command %s; did you mean %s?", first, commands[i].name);
    }
    return fail_input("recon_mpi%s%s takes one file, but was given %s and %s%s", space,
                      command->name, first, arguments->operands[1],
                      *command->name ? "" : "; the output is named with -o");
}
