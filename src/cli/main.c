/* The only file that names MPI_COMM_WORLD, or ends a rank. */
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/probe.h"
#include "cli/terminal.h"
#include "core/clock.h"
#include "core/observer.h"
#include "io/hdf5/h5_library.h"
#include "mpi/cores.h"
#include "mpi/launch.h"
#include "mpi/launch_check.h"
#include "mpi/native.h"
#include "run/config.h"

#include <signal.h>

static void abort_job(status code) {
    struct observer *observer = terminal_open();
    log_configure(observer, true, true);
    log_error(observer, status_message());
    MPI_Abort(MPI_COMM_WORLD, (int)code);
}

static bool only_prints(const struct settings *settings) {
    return settings->general.help || settings->general.version;
}

static void print_answer(const struct command *command, const struct settings *settings) {
    if (settings->general.help)
        help_print(command);
    else
        help_print_version();
}

static status run_command(const struct command *command, struct arguments *arguments,
                          struct job *job) {
    const struct ranks *ranks = job->ranks;
    const struct settings *settings = &arguments->settings;
    if (only_prints(settings)) {
        if (ranks->rank == 0)
            print_answer(command, settings);
        return STATUS_OK;
    }
    const status result = ranks_agree(ranks, config_apply(job->observer, arguments));
    if (result)
        return result;
    log_configure(job->observer, ranks->rank == 0, settings->reporting.quiet);
    arguments_warn(job->observer, arguments);
    cores_claim(ranks);
    /* Rank 0 is never spare, so it need not wait to hear how many rows there are. */
    if (command->starts_device && ranks->rank == 0)
        context_start(job->context, (enum backend_choice)settings->resources.backend,
                      ranks->node_rank);
    return command->run(job, arguments);
}

static void say_stopped(const struct job *job) {
    log_warning(job->observer, "stopped on request; %s",
                job->has_kept_work ? "the same command continues" : "this run has saved no work");
}

static status run_under_mpi(struct observer *observer, const struct command *command,
                            struct arguments *arguments, status parsed, double started) {
    if (!parsed && command->probes_files)
        probe_start(observer, arguments);
    launch_prepare();
    h5_start();
    int granted = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
    struct ranks ranks;
    ranks_open(MPI_COMM_WORLD, abort_job, &ranks);
    bool speaks = ranks.rank == 0;
    if (!parsed && !only_prints(&arguments->settings))
        parsed = launch_check_world(observer, granted, ranks.size, &speaks);
    log_configure(observer, speaks, arguments->settings.reporting.quiet);

    struct context context = {0};
    struct job job = job_begin(observer, &ranks, &context, &arguments->settings, started);
    status result = ranks_agree(&ranks, parsed);
    if (!result)
        result = run_command(command, arguments, &job);
    if (result == STATUS_STOPPED)
        say_stopped(&job);
    else if (result)
        log_error(observer, status_message());
    probe_end();
    job_free(&job);
    context_close(&context);
    /* The launcher kills all ranks when one ends in failure, so none may end before rank 0 has
     * spoken and cleaned up. */
    ranks_agree(&ranks, STATUS_OK);
    ranks_close(&ranks);
    MPI_Finalize();
    return result;
}

int main(int count, char **words) {
    const double started = clock_seconds();
    /* A limit on file size then shows as an error of the write. */
    signal(SIGXFSZ, SIG_IGN);
    struct observer *observer = terminal_open();
    const struct command *command = NULL;
    struct arguments arguments;
    status result = command_parse(count, words, &command, &arguments);
    const bool wants_work = !only_prints(&arguments.settings);
    if (!result && wants_work)
        result = command_check_operands(command, &arguments);

    bool speaks = true;
    if (!result && wants_work)
        result = launch_check(observer, &speaks);
    log_configure(observer, speaks, false);

    /* On a login node, help and mistakes need no MPI. */
    if (launch_has_launcher() || (!result && wants_work))
        result = run_under_mpi(observer, command, &arguments, result, started);
    else if (result)
        log_error(observer, status_message());
    else
        print_answer(command, &arguments.settings);
    arguments_free(&arguments);
    return (int)result;
}
