#include "core/allowance.h"

#include "core/numbers.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A limit file holds "max", a number, or a quota and its period. */
static int64_t read_limit(const char *path) {
    char line[64] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return INT64_MAX;
    const bool got = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    char *rest = NULL;
    const int64_t limit = strtoll(line, &rest, 10);
    const int64_t period = strtoll(rest, NULL, 10);
    if (!got || limit <= 0)
        return INT64_MAX;
    return period > 0 ? divide_up(limit, period) : limit;
}

/* The least limit in files called `name`, from this process's group up to the root.
 * `controller` is "" for version 2 of control groups. */
static int64_t tightest_limit(const char *controller, const char *name) {
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return INT64_MAX;
    char marker[32];
    snprintf(marker, sizeof marker, ":%s:", controller);
    int64_t least = INT64_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups)) {
        char *group = strstr(line, marker);
        if (!group)
            continue;
        group += strlen(marker);
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            *end = '\0';
            char path[PATH_MAX + 96];
            snprintf(path, sizeof path, "/sys/fs/cgroup/%s%s/%s", controller, group, name);
            least = smaller(least, read_limit(path));
        }
    }
    fclose(groups);
    return least;
}

int64_t allowance_memory(void) {
    const int64_t node = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return smaller(node, smaller(tightest_limit("", "memory.max"),
                                 tightest_limit("memory", "memory.limit_in_bytes")));
}

int allowance_cores(void) {
    return (int)smaller(INT32_MAX, tightest_limit("", "cpu.max"));
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

const char *allowance_gpu(void) {
    static const char *const none[] = {"", "-1", "NoDevFiles", "none", "void"};
    if (getenv("CUDA_VISIBLE_DEVICES")) {
        for (size_t i = 0; i < COUNT_OF(none); i++)
            if (strcmp(setting("CUDA_VISIBLE_DEVICES"), none[i]) == 0)
                return NULL;
        return "CUDA_VISIBLE_DEVICES";
    }
    if (*setting("SLURM_STEP_GPUS"))
        return "SLURM_STEP_GPUS";
    if (*setting("SLURM_JOB_GPUS"))
        return "SLURM_JOB_GPUS";
    return strtol(setting("SLURM_GPUS_ON_NODE"), NULL, 10) > 0 ? "SLURM_GPUS_ON_NODE" : NULL;
}
