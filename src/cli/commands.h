/* The program's commands. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/arguments.h"
#include "run/job.h"

struct command {
    const char *name; /* "" for reconstruction, which has none */
    const char *operands, *summary;
    enum command_bit bit;
    int operand_count;                                                 /* 0 for any number */
    status (*run)(struct job *job, const struct arguments *arguments); /* collective */
};

/* Reconstruction is first. */
extern const struct command commands[];
extern const size_t command_count;

/* The command that a first word names; reconstruction if it names none. */
const struct command *command_named(const char *word);
status command_check_operands(const struct command *command, const struct arguments *arguments);

status command_info(struct job *job, const struct arguments *arguments);

/* Both on standard output. */
void help_print(const struct command *command);
void version_print(void);

#endif
