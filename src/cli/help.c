#include "cli/help.h"

#include "core/text.h"
#include "run/about.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 24, LINE_WIDTH = 100 };

static void print_usage(const struct command *command) {
    char usage[96] = "";
    text_append(usage, sizeof usage, "recon_mpi %s%s%s [options]", command->name,
                *command->name ? " " : "", command->operands);
    printf("  %-44s %s\n", usage, command->summary);
}

/* Up to the last space that fits, or all of the text. */
static int line_length(const char *text, int room) {
    int length = (int)strlen(text);
    if (length <= room)
        return length;
    length = room;
    while (length > 1 && text[length] != ' ')
        length--;
    return length;
}

/* `column` is how much of the first line is already printed. */
static void print_wrapped(const char *text, int column) {
    while (*text) {
        const int length = line_length(text, LINE_WIDTH - HELP_COLUMN);
        printf("%*s%.*s\n", HELP_COLUMN - column, "", length, text);
        text += length + (text[length] == ' ');
        column = 0;
    }
}

static void print_option(const struct option *option) {
    const bool is_switch = option->kind == OPTION_SWITCH;
    const bool is_on = is_switch && option->fallback && strcmp(option->fallback, "yes") == 0;
    char usage[256] = "  ";
    if (option->letter)
        text_append(usage, sizeof usage, "-%c, ", option->letter);
    text_append(usage, sizeof usage, "--%s%s", is_on ? "[no-]" : "", option->name);
    if (!is_switch)
        text_append(usage, sizeof usage, " %s", option->value);
    int column = printf("%s", usage);
    if (column >= HELP_COLUMN - 1) {
        putchar('\n');
        column = 0;
    }

    char help[256] = "";
    text_append(help, sizeof help, "%s", option->help);
    /* That a switch is off, or that a range is whole, goes without saying. */
    const bool shows_default = is_switch ? is_on : option->fallback && *option->fallback != ':';
    if (shows_default)
        text_append(help, sizeof help, " (default: %s)", option->fallback);
    print_wrapped(help, column);
}

void help_print(const struct command *command) {
    puts("Usage:");
    for (size_t i = 0; i < command_count; i++)
        if (command == &commands[0] || command == &commands[i])
            print_usage(&commands[i]);
    if (command == &commands[0])
        puts("\nRun it on its own, or under mpirun or srun with one rank for each GPU:\n"
             "  mpirun -n 8 recon_mpi scan.h5\n"
             "Each command has its own --help, which `recon_mpi help COMMAND` prints too.");
    for (size_t i = 0; i < option_count; i++) {
        if (!(options[i].commands & command->options))
            continue;
        if (!options[i].name)
            printf("\n%s:\n", options[i].help);
        else if (option_find(options[i].name, command->options) == &options[i])
            print_option(&options[i]);
    }
    puts("\nEvery switch has a --no- form.\n"
         "Exit status: 0 the output is complete, 1 the run failed, 2 wrong usage or unusable "
         "input,\n75 stopped by SIGUSR1; the same command continues from the work that was saved.");
}

void help_print_version(void) {
    puts(about_program().text);
}
