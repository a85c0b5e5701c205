cmake_minimum_required(VERSION 3.20)

file(STRINGS src/core/version.h version_line REGEX "define RECON_MPI_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(recon_mpi VERSION ${version} LANGUAGES C)

set(RECON_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO (if nvcc is found)")
option(RECON_PROGRAM "Build the program; without it, only the library, which needs just FFTW" ON)
option(RECON_WERROR "Treat compiler warnings as errors" OFF)
set(RECON_SANITIZE OFF CACHE STRING "Sanitizers: OFF, ON (address and undefined behaviour), or THREAD")
option(RECON_TESTS "Add the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
# One compilation serves the program and the library. Hidden names can still be inlined.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Dependencies

# Finds a library through CMAKE_PREFIX_PATH, or through the variables that environment modules set.
function(find_plain_library name header package)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ENV CPATH ENV C_INCLUDE_PATH)
  find_library(${name}_LIBRARY ${name} HINTS ENV LIBRARY_PATH ENV LD_LIBRARY_PATH)
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "${header} or lib${name} was not found. Load its module, or install ${package}.")
  endif()
  add_library(plain::${name} UNKNOWN IMPORTED)
  set_target_properties(plain::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  set(header_folders ${header_folders} ${${name}_INCLUDE_DIR} PARENT_SCOPE)
endfunction()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_plain_library(fftw3f fftw3.h libfftw3-dev)
find_plain_library(fftw3f_threads fftw3.h libfftw3-dev)

if(RECON_PROGRAM)
  include(CheckSymbolExists)
  find_package(MPI REQUIRED COMPONENTS C)
  set(HDF5_PREFER_PARALLEL ON)
  find_package(HDF5 1.10.3 REQUIRED COMPONENTS C)
  # The header knows. HDF5_IS_PARALLEL is false for a parallel HDF5 2 that CMake is too old to know.
  set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
  check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h hdf5_has_mpi)
  if(NOT hdf5_has_mpi)
    unset(hdf5_has_mpi CACHE)
    message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Load a parallel one, or name it "
                        "with -DHDF5_ROOT, and start again in an empty build folder.")
  endif()
  find_package(PNG REQUIRED)
  find_package(ZLIB REQUIRED)
  list(APPEND header_folders ${HDF5_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS} ${PNG_INCLUDE_DIRS})

  find_plain_library(deflate libdeflate.h libdeflate-dev)
  find_plain_library(lz4 lz4.h liblz4-dev)
  find_plain_library(zstd zstd.h libzstd-dev)
  find_plain_library(blosc blosc.h libblosc-dev)
  find_plain_library(tiff tiffio.h libtiff-dev)
  find_plain_library(cfitsio fitsio.h libcfitsio-dev)
  find_plain_library(jansson jansson.h libjansson-dev)

  # Where GNU libiconv shares a folder with those libraries, as in conda, its header hides the C
  # library's, and it must be linked.
  set(CMAKE_REQUIRED_INCLUDES ${header_folders})
  check_symbol_exists(_LIBICONV_VERSION iconv.h iconv_is_gnu_libiconv)
  unset(CMAKE_REQUIRED_INCLUDES)
  if(iconv_is_gnu_libiconv)
    set(Iconv_IS_BUILT_IN OFF)
    list(TRANSFORM header_folders APPEND /.. OUTPUT_VARIABLE Iconv_ROOT)
  endif()
  find_package(Iconv REQUIRED)
endif()

if(RECON_CUDA STREQUAL "AUTO" AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(nvcc_program nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(nvcc_program)
    set(CMAKE_CUDA_COMPILER ${nvcc_program})
  else()
    set(RECON_CUDA OFF)
  endif()
endif()
if(RECON_CUDA)
  # Machine code for A100 and H100, and PTX that the driver compiles for anything newer.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
  enable_language(CXX CUDA)
  set(CMAKE_CUDA_STANDARD 17)
  # So that it starts where CUDA is absent. cuFFT is loaded when a GPU is opened.
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  find_package(CUDAToolkit REQUIRED)
  message(STATUS "Back ends: CUDA ${CUDAToolkit_VERSION} and CPU")
else()
  message(STATUS "Back ends: CPU only")
endif()

# Flags

add_library(recon_flags INTERFACE)
target_compile_definitions(recon_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE> _FILE_OFFSET_BITS=64)
# Nothing reads errno or the floating-point flags after arithmetic; without them, loops vectorise.
target_compile_options(recon_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-fno-math-errno;-fno-trapping-math>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--ftz=true;--prec-div=false;-Xcompiler=-Wall,-Wextra>")
# Preconditions are checked in every build: a crash is better than a wrong volume.
target_compile_options(recon_flags INTERFACE -UNDEBUG)
if(RECON_WERROR)
  target_compile_options(recon_flags INTERFACE
    $<$<COMPILE_LANGUAGE:C>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
if(RECON_SANITIZE)
  if(RECON_SANITIZE STREQUAL "THREAD")
    set(sanitizers -fsanitize=thread)
  else()
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  endif()
  target_compile_options(recon_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${sanitizers};-g1>")
  target_link_options(recon_flags INTERFACE ${sanitizers})
endif()

# The library and the program

function(set_library_path target)
  # Otherwise CMake pads the library path in the build tree with an empty entry: the working folder.
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  if(RECON_CUDA)
    # cuFFT is loaded from here, unless LD_LIBRARY_PATH has another.
    get_filename_component(cuda_folder ${CUDA_cufft_LIBRARY} DIRECTORY)
    if(NOT cuda_folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${cuda_folder})
    endif()
  endif()
endfunction()

include(GNUInstallDirs)
include(src/layers.cmake)
include(src/api/library.cmake)
include(src/api/python/package.cmake)
if(RECON_PROGRAM)
  include(src/program.cmake)
  include(share/package/package.cmake)
endif()

if(RECON_PROGRAM AND RECON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
