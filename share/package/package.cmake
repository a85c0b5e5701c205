# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
set(package_folder ${CMAKE_CURRENT_LIST_DIR})
set(data_folder ${CMAKE_INSTALL_DATADIR}/recon_mpi)

set_library_path(recon_mpi)
install(TARGETS recon_mpi)

# The man page comes from the program's own help, so the program must run here.
if(NOT CMAKE_CROSSCOMPILING)
  set_property(TARGET recon_mpi APPEND PROPERTY LINK_DEPENDS
               ${package_folder}/man-page ${package_folder}/man-page.awk)
  add_custom_command(TARGET recon_mpi POST_BUILD VERBATIM BYPRODUCTS recon_mpi.1
                     COMMAND ${package_folder}/man-page $<TARGET_FILE:recon_mpi> recon_mpi.1)
  install(FILES ${PROJECT_BINARY_DIR}/recon_mpi.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES ${package_folder}/completion.bash RENAME recon_mpi
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Side by side as in share/, so that the manual's links hold.
install(DIRECTORY share/doc share/scanners DESTINATION ${data_folder} PATTERN "*.py" EXCLUDE)
# The README moves in beside them, so its links lose their "share/".
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS README.md)
file(READ README.md readme)
string(REPLACE "](share/" "](" readme "${readme}")
file(WRITE ${PROJECT_BINARY_DIR}/installed/README.md "${readme}")
install(FILES ${PROJECT_BINARY_DIR}/installed/README.md share/example.ini
        DESTINATION ${data_folder})
install(DIRECTORY jobs DESTINATION ${data_folder} FILES_MATCHING PATTERN "*.sbatch")

# The Debian package

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME recon-mpi)
set(CPACK_PACKAGE_CONTACT "recon_mpi maintainers" CACHE STRING "The Maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tomography and cryo-EM reconstruction for GPU clusters")
set(CPACK_PACKAGE_DESCRIPTION "Each MPI rank reads its slab of sinograms or particles, and the ranks
write one volume or map.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, hdf5-filter-plugin")
set(CPACK_SOURCE_IGNORE_FILES "/\\.git" "^${PROJECT_SOURCE_DIR}/build")
set(CPACK_VERBATIM_VARIABLES ON)

if(RECON_CUDA)
  string(APPEND CPACK_PACKAGE_DESCRIPTION "\nOn a GPU, this build needs cuFFT of CUDA "
         "${CUDAToolkit_VERSION_MAJOR}.")
  # It is loaded and not linked, so dpkg-shlibdeps does not see it.
  file(REAL_PATH ${CUDA_cufft_LIBRARY} library)
  execute_process(COMMAND dpkg-query --search ${library} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([a-z0-9.+-]+):")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ${CMAKE_MATCH_1})
  endif()
else()
  string(APPEND CPACK_PACKAGE_DESCRIPTION "\nThis build runs on the CPU only.")
endif()
include(CPack)
