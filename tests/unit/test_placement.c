#include "core/allowance.h"
#include "io/file/files.h"
#include "mpi/launch.h"
#include "mpi/launch_check.h"
#include "mpi/placement.h"
#include "support/unit.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void slabs_tile_the_rows_in_whole_pairs(void **state) {
    (void)state;
    for (int64_t rows = 1; rows < 70; rows++) {
        for (int size = 1; size < 20; size++) {
            int64_t next = 0;
            for (int rank = 0; rank < size; rank++) {
                const struct range slab = placement_slab(rows, 2, rank, size);
                assert_int_equal(slab.start, next);
                assert_true(slab.start % 2 == 0 || range_length(slab) == 0);
                assert_true(range_length(slab) <= rows / size + 2);
                assert_true(rank > 0 || range_length(slab) > 0);
                next = slab.stop;
            }
            assert_int_equal(next, rows);
        }
    }
}

static void ranks_spread_evenly_over_the_gpus_they_see(void **state) {
    (void)state;
    const struct {
        int visible, expected[8];
    } cases[] = {{8, {0, 1, 2, 3, 4, 5, 6, 7}},
                 {4, {0, 1, 2, 3, 0, 1, 2, 3}},
                 {3, {0, 1, 2, 0, 1, 2, 0, 1}},
                 {1, {0}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (int node_rank = 0; node_rank < 8; node_rank++)
            assert_int_equal(placement_device(node_rank, cases[i].visible),
                             cases[i].expected[node_rank]);
}

static void an_allotted_gpu_is_recognised(void **state) {
    (void)state;
    clearenv();
    assert_null(allowance_gpu());
    setenv("SLURM_STEP_GPUS", "0", 1);
    assert_string_equal(allowance_gpu(), "SLURM_STEP_GPUS");
    setenv("CUDA_VISIBLE_DEVICES", "NoDevFiles", 1);
    assert_null(allowance_gpu());
    setenv("CUDA_VISIBLE_DEVICES", "2,3", 1);
    assert_string_equal(allowance_gpu(), "CUDA_VISIBLE_DEVICES");
}

static void only_a_default_binding_may_be_widened(void **state) {
    (void)state;
    clearenv();
    assert_false(launch_bound_by_default(1));
    setenv("OMPI_MCA_orte_bound_at_launch", "1", 1);
    setenv("OMPI_MCA_rmaps_base_mapping_policy", "node", 1);
    assert_true(launch_bound_by_default(1));
    setenv("OMPI_MCA_rmaps_base_mapping_policy", "slot:PE=4", 1);
    assert_false(launch_bound_by_default(1));
}

static void an_mpi_without_threads_is_refused(void **state) {
    (void)state;
    bool speaks = true;
    assert_int_equal(launch_check_world(&(struct observer){0}, MPI_THREAD_SINGLE, 2, &speaks),
                     STATUS_FAILED);
    assert_non_null(strstr(status_message(), "MPI_THREAD_FUNNELED"));
    assert_int_equal(launch_check_world(&(struct observer){0}, MPI_THREAD_FUNNELED, 2, &speaks),
                     STATUS_OK);
    assert_int_equal(launch_check_world(&(struct observer){0}, MPI_THREAD_MULTIPLE, 2, &speaks),
                     STATUS_OK);
}

static void parallel_file_systems_are_recognised(void **state) {
    (void)state;
    const uint32_t lustre_gpfs_beegfs[] = {0x0bd00bd0, 0x47504653, 0x19830326};
    for (size_t i = 0; i < COUNT_OF(lustre_gpfs_beegfs); i++)
        assert_int_equal(file_system_from_magic(lustre_gpfs_beegfs[i]), FILE_SYSTEM_PARALLEL);
    assert_int_equal(file_system_from_magic(0x6969), FILE_SYSTEM_OTHER); /* NFS: never mapped */
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(slabs_tile_the_rows_in_whole_pairs),
                                       cmocka_unit_test(ranks_spread_evenly_over_the_gpus_they_see),
                                       cmocka_unit_test(an_allotted_gpu_is_recognised),
                                       cmocka_unit_test(only_a_default_binding_may_be_widened),
                                       cmocka_unit_test(an_mpi_without_threads_is_refused),
                                       cmocka_unit_test(parallel_file_systems_are_recognised)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
