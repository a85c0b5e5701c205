#include "mpi/launch.h"

#include "mpi/library.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

bool launch_has_launcher(void) {
    const bool offers_pmix = getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK");
    const bool offers_pmi = getenv("PMI_RANK") || getenv("PMI_FD");
    return (offers_pmix && !library_lacks_pmix()) || (offers_pmi && !library_lacks_pmi());
}

/* A library aborts, or complains at length, at the signs of a protocol that it does not have. */
static void hide_foreign_launcher(void) {
    if (library_lacks_pmix()) {
        unsetenv("PMIX_NAMESPACE");
        unsetenv("PMIX_RANK");
        unsetenv("PMIX_VERSION");
    }
    if (library_lacks_pmi()) {
        unsetenv("PMI_FD");
        unsetenv("PMI_RANK");
        unsetenv("PMI_SIZE");
    }
}

static bool is_on_one_node(void) {
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return strcmp(setting("OMPI_COMM_WORLD_SIZE"), setting("OMPI_COMM_WORLD_LOCAL_SIZE")) == 0;
    return !launch_has_launcher() || strcmp(setting("SLURM_STEP_NUM_NODES"), "1") == 0;
}

void launch_prepare(void) {
    hide_foreign_launcher();
    /* On its own, a process would start a daemon, which is slow and needs ssh. Without one, all
     * such processes share a session folder, and one that ends removes it under one that starts. */
    if (!launch_has_launcher()) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        /* Inside a step of srun, Open MPI would look for a launcher's service and give up. */
        unsetenv("SLURM_NODELIST");
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/recon_mpi.%d.%d",
                 *setting("TMPDIR") ? setting("TMPDIR") : "/tmp", (int)getuid(), (int)getpid());
        if (!getenv("OMPI_MCA_orte_tmpdir_base"))
            setenv("OMPI_MCA_orte_top_session_dir", folder, 0);
    }
    /* One node needs no network, and probing for one is most of MPI_Init. */
    const bool has_transport =
        getenv("OMPI_MCA_pml") || getenv("OMPI_MCA_btl") || getenv("OMPI_MCA_mtl");
    if (is_on_one_node() && !has_transport) {
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "^ofi,openib,tcp,uct,usnic,smcuda", 0);
        setenv("OMPI_MCA_osc", "^ucx,rdma", 0);
        /* Nor does it need hwloc's list of PCI devices, GPUs and X displays. */
        setenv("HWLOC_COMPONENTS", "-gl,-opencl,-pci,-linuxio", 0);
        setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_gl,hwloc_opencl,hwloc_pci,hwloc_xml_libxml", 0);
    }
    /* The default two-phase collective write loses a full disk's error at three ranks or more.
     * Each rank's share is one long run of bytes, so there is nothing for it to merge. */
    setenv("OMPI_MCA_fcoll", "individual", 0);
}

/* The parameters behind --bind-to, --cpu-set, --cpus-per-rank and --rankfile. */
static const char *const binding_parameters[] = {
    "hwloc_base_binding_policy", "hwloc_base_cpu_list",      "hwloc_base_cpu_set",
    "hwloc_base_slot_list",      "hwloc_base_bind_to_core",  "hwloc_base_bind_to_socket",
    "rmaps_base_cpus_per_rank",  "rmaps_base_cpus_per_proc", "orte_rankfile",
    "rmaps_rank_file_path"};

static bool user_file_binds(void) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/.openmpi/mca-params.conf", setting("HOME"));
    FILE *file = fopen(line, "re");
    bool binds = false;
    while (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "#")] = '\0';
        for (size_t i = 0; i < COUNT_OF(binding_parameters); i++)
            binds |= strstr(line, binding_parameters[i]) != NULL;
    }
    if (file)
        fclose(file);
    return binds;
}

/* Open MPI 5 does not tell a rank how it was bound, so look at mpirun's own command line. On other
 * nodes there is only its daemon, and the binding stays. */
static bool prterun_uses_defaults(pid_t launcher) {
    static const char *const options[] = {"bind", "map", "rankfile", "-rf", "cpu", "tune", "-app"};
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/cmdline", (int)launcher);
    FILE *file = fopen(path, "re");
    char *word = NULL;
    size_t size = 0;
    bool is_default = file && getdelim(&word, &size, '\0', file) > 0 && strstr(word, "prterun");
    while (is_default && getdelim(&word, &size, '\0', file) > 0 &&
           strcmp(word, program_invocation_name) != 0)
        for (size_t i = 0; i < COUNT_OF(options); i++)
            is_default &= !(strstr(word, options[i]) && (*word == '-' || strchr(word, '_')));
    free(word);
    if (file)
        fclose(file);
    return is_default && !getenv("PRTE_MCA_hwloc_default_binding_policy") &&
           !getenv("PRTE_MCA_hwloc_default_cpu_list") &&
           !getenv("PRTE_MCA_rmaps_default_mapping_policy");
}

static bool may_have_bound(pid_t launcher) {
    if (getenv("PRTE_LAUNCHED"))
        return prterun_uses_defaults(launcher);
    return strcmp(setting("OMPI_MCA_orte_bound_at_launch"), "1") == 0;
}

bool launch_bound_by_default(pid_t launcher) {
    if (!may_have_bound(launcher))
        return false;
    for (size_t i = 0; i < COUNT_OF(binding_parameters); i++) {
        char name[64];
        snprintf(name, sizeof name, "OMPI_MCA_%s", binding_parameters[i]);
        if (getenv(name))
            return false;
    }
    return !strcasestr(setting("OMPI_MCA_rmaps_base_mapping_policy"), "pe=") && !user_file_binds();
}
