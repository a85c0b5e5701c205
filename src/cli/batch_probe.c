/* A damaged file can crash the HDF5 library, or send it round in circles. So each scan is opened
 * first in a process of its own. MPI and CUDA do not bear a fork, so those processes are children
 * of one that is forked before they start. */
#include "cli/batch.h"
#include "core/log.h"
#include "core/stop.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CPU_SECONDS = 120, MOST_SCAN_BYTES = 1 << 16, POLL_MILLISECONDS = 100 };

static pid_t server = -1;
static int channel = -1;

static void open_scan(const struct arguments *arguments, const char *packed, size_t bytes) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_SECONDS, MOST_CPU_SECONDS + 1});
    const json_t *scan = batch_unpack_scan(packed, bytes);
    struct trial trial;
    if (*json_text_at(scan, "output"))
        batch_try_scan(arguments, scan, &trial);
    else
        command_kind_of(&arguments->settings, json_text_at(scan, "input"));
}

/* Answers each scan with the signal that ended its process, or 0. */
static void serve(struct arguments *arguments) {
    static char packed[MOST_SCAN_BYTES];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    log_configure(false, true);
    h5_start();
    /* A pipe can be read only once, and that is for the rank. */
    struct stat config;
    if (arguments->settings.config && stat(arguments->settings.config, &config) == 0 &&
        S_ISREG(config.st_mode))
        config_apply(arguments);
    for (ssize_t bytes = 0; (bytes = recv(channel, packed, sizeof packed, 0)) > 0;) {
        const pid_t child = fork();
        if (child == 0) {
            open_scan(arguments, packed, (size_t)bytes);
            return;
        }
        int end = 0;
        const int number =
            child > 0 && waitpid(child, &end, 0) == child && WIFSIGNALED(end) ? WTERMSIG(end) : 0;
        send(channel, &number, sizeof number, MSG_NOSIGNAL);
    }
}

void batch_probe_start(struct arguments *arguments) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    server = fork();
    channel = ends[server == 0];
    close(ends[server != 0]);
    if (server == 0) {
        serve(arguments);
        _exit(0);
    }
}

void batch_probe_end(void) {
    if (server > 0) {
        kill(server, SIGKILL);
        waitpid(server, NULL, 0);
    }
    if (channel >= 0)
        close(channel);
    server = channel = -1;
}

status batch_probe(const json_t *scan) {
    size_t bytes = 0;
    char *packed = batch_pack_scan(scan, &bytes);
    const bool is_asked =
        packed && bytes <= MOST_SCAN_BYTES && send(channel, packed, bytes, MSG_NOSIGNAL) > 0;
    free(packed);
    while (is_asked && poll(&(struct pollfd){channel, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0) {
        if (stop_is_requested()) {
            batch_probe_end();
            return stop_now();
        }
    }
    int number = 0;
    if (!is_asked || recv(channel, &number, sizeof number, 0) <= 0 || number == 0)
        return STATUS_OK;
    const char *input = json_text_at(scan, "input");
    return number == SIGXCPU
               ? fail_input("%s seems damaged: opening it did not end in %d s of computing", input,
                            MOST_CPU_SECONDS)
               : fail_input("%s seems damaged: opening it ended in a crash (%s)", input,
                            strsignal(number));
}
