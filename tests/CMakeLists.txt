# Unit tests (cmocka), end-to-end tests (pytest) and the benchmark. What cannot run is skipped.

function(add_skipped_test name)
  add_test(NAME ${name} COMMAND sh -c "exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

function(add_labelled_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

find_path(cmocka_INCLUDE_DIR cmocka.h)
find_library(cmocka_LIBRARY cmocka)
if(cmocka_INCLUDE_DIR AND cmocka_LIBRARY)
  file(GLOB unit_sources CONFIGURE_DEPENDS unit/test_*.c)
  foreach(source ${unit_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_include_directories(${name} SYSTEM PRIVATE ${cmocka_INCLUDE_DIR})
    target_link_libraries(${name} PRIVATE all_layers ${cmocka_LIBRARY})
    add_labelled_test(${name} unit ${name})
    if(name MATCHES "backend$")
      add_labelled_test(${name}_gpu unit ${name} gpu)
    endif()
  endforeach()
  target_link_libraries(test_library_backend PRIVATE recon)
else()
  add_skipped_test(unit_tests_need_cmocka)
endif()

foreach(name encoder fourier frames global_search integral rays)
  add_executable(bench_${name} bench/programs/${name}.c)
  target_link_libraries(bench_${name} PRIVATE all_layers)
endforeach()

# The first Python that has the packages: the one on the PATH, or the system's.
find_program(python_on_path python3)
foreach(candidate ${RECON_PYTHON} ${python_on_path} /usr/bin/python3)
  execute_process(COMMAND ${candidate} -c "import h5py, PIL, pytest, scipy, skimage"
                  RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
  if(NOT missing)
    set(python ${candidate})
    break()
  endif()
endforeach()
if(python)
  execute_process(COMMAND ${python} -c "import xdist" RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
  if(NOT missing)
    set(workers -n 3)
  endif()
  foreach(backend cpu gpu)
    add_labelled_test(end_to_end_${backend} e2e ${python} -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/e2e -q -rs ${workers}
                      -p no:cacheprovider --program $<TARGET_FILE:recon_mpi> --backend ${backend})
  endforeach()
  if(RECON_SANITIZE)
    # MPI leaks, and is not built for ThreadSanitizer. Neither is OpenMP, whose loops get one thread;
    # the pipeline's own threads stay. That sanitizer also needs addresses that are not randomised.
    add_labelled_test(end_to_end_threads threads setarch --addr-no-randomize ${python} -B -m pytest
                      ${CMAKE_CURRENT_SOURCE_DIR}/e2e/running/test_threads.py -q -rs ${workers} -p no:cacheprovider
                      --program $<TARGET_FILE:recon_mpi>)
    set(environment ASAN_OPTIONS=detect_leaks=0)
    if(RECON_SANITIZE STREQUAL "THREAD")
      set(environment TSAN_OPTIONS=ignore_noninstrumented_modules=1 OMP_THREAD_LIMIT=1)
    endif()
    set_tests_properties(end_to_end_threads PROPERTIES ENVIRONMENT "${environment}")
  endif()
  # A few quick sections at a small size only show that the benchmark works.
  add_labelled_test(benchmark_runs bench ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/bench/bench.py
                    default roll tiff_folder rays fourier_pair laminography maps --size 256
                    --repeats 1 --folder . --disk . --program $<TARGET_FILE:recon_mpi> --helpers ${CMAKE_CURRENT_BINARY_DIR})
else()
  add_skipped_test(end_to_end_tests_need_python_packages)
endif()
