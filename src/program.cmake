# The layers that only the program has, on top of those in layers.cmake.

add_library(parallel_hdf5 INTERFACE)
target_include_directories(parallel_hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(parallel_hdf5 INTERFACE ${HDF5_C_LIBRARIES} MPI::MPI_C)

add_layer(ranks FOLDERS mpi USES core MPI::MPI_C)
add_layer(io FOLDERS io HOLDS shared_io
          USES ranks core parallel_hdf5 OpenMP::OpenMP_C Threads::Threads PNG::PNG Iconv::Iconv
               plain::deflate plain::lz4 plain::zstd plain::blosc plain::tiff plain::cfitsio plain::jansson)
add_layer(run FOLDERS src/run WITHOUT "^src/run/options/" HOLDS shared_run
          USES options io ranks gpu cpu math solve core OpenMP::OpenMP_C Threads::Threads plain::jansson)
add_layer(cli FOLDERS src/cli WITHOUT "/main.c$" USES run options io ranks core plain::jansson)
target_sources(cpu PRIVATE src/cpu/runtime/encoder.c)
target_link_libraries(cpu PRIVATE ZLIB::ZLIB)

add_executable(recon_mpi src/cli/main.c)
target_link_libraries(recon_mpi PRIVATE recon_flags cli run options io ranks core MPI::MPI_C plain::jansson)
# They are installed and tested together.
add_dependencies(recon_mpi recon)

# Tests may look into any layer.
add_library(all_layers INTERFACE)
target_link_libraries(all_layers INTERFACE recon_flags cli run options io ranks gpu cpu math solve core
                      parallel_hdf5 OpenMP::OpenMP_C Threads::Threads ZLIB::ZLIB plain::fftw3f plain::deflate plain::lz4
                      plain::zstd plain::blosc plain::tiff plain::cfitsio plain::jansson)

# Each description in share/scanners is built in, under its file's name.
file(GLOB scanner_files CONFIGURE_DEPENDS share/scanners/*.ini)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scanner_files})
foreach(path ${scanner_files})
  get_filename_component(name ${path} NAME_WE)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  string(APPEND scanner_rows "{\"${name}\", \"${bytes}\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/scanners.inc CONTENT "${scanner_rows}")

target_include_directories(io PRIVATE ${PROJECT_BINARY_DIR}/generated)

# Open MPI can be started by srun --mpi=pmi2 only if it was built with one of these components.
get_filename_component(mpi_programs "${MPI_C_COMPILER}" DIRECTORY)
execute_process(COMMAND ${mpi_programs}/ompi_info --parsable
                OUTPUT_VARIABLE components RESULT_VARIABLE failed ERROR_QUIET)
if(NOT failed AND NOT components MATCHES "mca:pmix:(s1|s2|cray):")
  set_property(SOURCE mpi/library.c PROPERTY COMPILE_DEFINITIONS OPEN_MPI_LACKS_PMI)
endif()
