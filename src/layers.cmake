# The program's layers, from the bottom up. A layer sees the headers of what it USES and no others,
# so an include that goes the wrong way does not compile.

# The layer's FOLDER is linked into build/layers/<name>/, which is on its users' include path.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "WITHOUT" "FOLDERS;USES;SOURCES")
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  foreach(folder ${layer_FOLDERS})
    string(REGEX REPLACE "^src/" "" link ${folder})
    get_filename_component(parent ${view}/${link} DIRECTORY)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${link} SYMBOLIC)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.c ${folder}/*.cu)
    list(APPEND sources ${found})
  endforeach()
  if(layer_WITHOUT)
    list(FILTER sources EXCLUDE REGEX ${layer_WITHOUT})
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} PRIVATE recon_flags ${layer_USES})
endfunction()

add_library(parallel_hdf5 INTERFACE)
target_include_directories(parallel_hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(parallel_hdf5 INTERFACE ${HDF5_C_LIBRARIES} MPI::MPI_C)

add_layer(core FOLDERS src/core USES OpenMP::OpenMP_C m)
add_layer(solve FOLDERS src/solve USES core)
add_layer(math FOLDERS src/tomo src/particles USES solve core OpenMP::OpenMP_C plain::fftw3f)
add_layer(cpu FOLDERS src/cpu USES math solve core OpenMP::OpenMP_C plain::fftw3f ZLIB::ZLIB)
if(RECON_CUDA)
  add_layer(gpu FOLDERS gpu WITHOUT "absent.c$" USES math solve core CUDA::cudart_static)
else()
  add_layer(gpu FOLDERS gpu WITHOUT "\\.cu$" USES core)
endif()
add_layer(ranks FOLDERS mpi USES core MPI::MPI_C)
add_layer(io FOLDERS io
          USES ranks core parallel_hdf5 OpenMP::OpenMP_C Threads::Threads PNG::PNG Iconv::Iconv
               plain::deflate plain::lz4 plain::zstd plain::blosc plain::tiff plain::cfitsio plain::jansson)
add_layer(options FOLDERS src/run/options USES core)
add_layer(run FOLDERS src/run WITHOUT "^src/run/options/"
          USES options io ranks gpu cpu math solve core OpenMP::OpenMP_C Threads::Threads plain::jansson)
add_layer(cli FOLDERS src/cli WITHOUT "/main.c$" USES run options io ranks core plain::jansson)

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

# The CPU back end's inner loops again, for wider vectors; one version is picked at run time.
function(add_loops name)
  add_library(loops_${name} OBJECT src/cpu/tomo/tomo_loops.c)
  target_link_libraries(loops_${name} PRIVATE recon_flags math solve core OpenMP::OpenMP_C)
  target_include_directories(loops_${name} PRIVATE ${PROJECT_BINARY_DIR}/layers/cpu)
  target_compile_definitions(loops_${name} PRIVATE TOMO_LOOPS=tomo_loops_${name})
  target_compile_options(loops_${name} PRIVATE ${ARGN})
  target_sources(cpu PRIVATE $<TARGET_OBJECTS:loops_${name}>)
endfunction()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_loops(avx2 -mavx2 -mfma)
  add_loops(avx512 -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mprefer-vector-width=512)
endif()
