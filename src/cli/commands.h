/* The program's commands. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/arguments.h"
#include "run/job.h"

struct command {
    const char *name; /* "" for reconstruction, which has none */
    const char *operands, *summary;
    unsigned bit;                                                      /* command_bits */
    int operand_count;                                                 /* 0 for any number */
    status (*run)(struct job *job, const struct arguments *arguments); /* collective */
};

/* Reconstruction is first. */
extern const struct command commands[];
extern const size_t command_count;

/* The command that a first word names; reconstruction if it names none. */
const struct command *command_named(const char *word);
status command_check_operands(const struct command *command, const struct arguments *arguments);

/* The bit for what the file holds; FOR_RECONSTRUCT if it cannot be read at all. */
unsigned command_kind_of(const struct settings *settings, const char *input);
/* Refuses the options that do not apply to that kind. */
status command_narrow(const struct arguments *arguments, unsigned kind);
/* Collective. */
status command_reconstruct(struct job *job, const struct arguments *arguments, const char *input);
/* All that `info` says of a file; a new reference. */
status command_describe(const struct settings *settings, const char *input, json_t **info);

status command_info(struct job *job, const struct arguments *arguments);
status command_batch(struct job *job, const struct arguments *arguments);
/* Around a batch: the first before MPI, CUDA or any thread starts. */
void batch_probe_start(struct arguments *arguments);
void batch_probe_end(void);

/* Both on standard output. */
void help_print(const struct command *command);
void version_print(void);

#endif
