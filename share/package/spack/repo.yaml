repo:
  namespace: recon_mpi
