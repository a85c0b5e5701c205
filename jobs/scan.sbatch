#!/usr/bin/env bash
# One scan on several nodes. The arguments go to recon_mpi.
#
#   sbatch [--nodes=4] scan.sbatch scan.h5 -o volume.h5 [options]
#
#SBATCH --job-name=recon_mpi
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=4G
#SBATCH --time=30
set -euo pipefail

exec srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    "${RECON_MPI:-recon_mpi}" "$@"
