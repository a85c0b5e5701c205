install(TARGETS recon_mpi)
