# The layers, from the bottom up, as far as the library shares them; program.cmake has the rest. A
# layer sees the headers of what it USES and no others, so an include that goes the wrong way does
# not compile.

# Links the folders into build/layers/<name>/, which is on the include path of the layer's users.
function(add_view name)
  foreach(folder ${ARGN})
    string(REGEX REPLACE "^src/" "" link ${folder})
    get_filename_component(parent ${PROJECT_BINARY_DIR}/layers/${name}/${link} DIRECTORY)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/layers/${name}/${link} SYMBOLIC)
  endforeach()
endfunction()

# A layer HOLDS those of its sources that add_shared_part has compiled.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "WITHOUT;HOLDS" "FOLDERS;USES")
  add_view(${name} ${layer_FOLDERS})
  foreach(folder ${layer_FOLDERS})
    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.c ${folder}/*.cu)
    list(APPEND sources ${found})
  endforeach()
  if(layer_WITHOUT)
    list(FILTER sources EXCLUDE REGEX ${layer_WITHOUT})
  endif()
  if(layer_HOLDS)
    get_target_property(compiled ${layer_HOLDS} SOURCES)
    list(REMOVE_ITEM sources ${compiled})
    list(APPEND sources $<TARGET_OBJECTS:${layer_HOLDS}>)
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_BINARY_DIR}/layers/${name})
  target_link_libraries(${name} PRIVATE recon_flags ${layer_USES})
endfunction()

add_layer(core FOLDERS src/core USES OpenMP::OpenMP_C m)
add_layer(solve FOLDERS src/solve USES core)
add_layer(math FOLDERS src/tomo src/particles USES solve core OpenMP::OpenMP_C plain::fftw3f)
# Only the program adds the encoder, which needs zlib.
add_layer(cpu FOLDERS src/cpu WITHOUT "/runtime/encoder.c$" USES math solve core OpenMP::OpenMP_C plain::fftw3f)
if(RECON_CUDA)
  add_layer(gpu FOLDERS gpu WITHOUT "absent.c$" USES math solve core CUDA::cudart_static)
else()
  add_layer(gpu FOLDERS gpu WITHOUT "\\.cu$" USES core)
endif()
add_layer(options FOLDERS src/run/options USES core)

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

# Some modules of the layers io and run know neither a file format nor MPI. They are compiled once,
# for both the library and the program. The patterns have no ending.
function(add_shared_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "IN" "MODULES;SEES;USES")
  list(TRANSFORM part_MODULES REPLACE "(.+)" "${part_IN}/\\1.c")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${part_MODULES})
  list(TRANSFORM part_SEES PREPEND ${PROJECT_BINARY_DIR}/layers/)
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC ${part_SEES})
  target_compile_definitions(${name} PUBLIC WITHOUT_FILE_FORMATS)
  target_link_libraries(${name} PRIVATE recon_flags OpenMP::OpenMP_C ${part_USES})
endfunction()

add_view(ranks mpi)
add_view(io io)
add_view(run src/run)
add_shared_part(shared_io IN io SEES io ranks USES core MODULES
  file/name_list file/paths file/scratch_file text/angle_span text/units volume/piece
  frames/frame_source frames/memory_source frames/selection frames/stack frames/stack_read frames/workers
  scan/scan_file scan/geometry/described_geometry scan/geometry/geometry_check
  scan/steps/scan_checks scan/steps/scan_levels scan/steps/scan_selection)
add_shared_part(shared_run IN src/run SEES run io ranks USES options gpu cpu math solve core MODULES
  survey/* check/* calibrate/binned_read calibrate/calibrate calibrate/estimate calibrate/findings
  engine/context engine/job_resources engine/pipeline* engine/sink_sizes engine/slice_stream engine/tally
  engine/transfers
  tomo/holding_* tomo/summing_* tomo/lone_slice tomo/pilot tomo/solver_* tomo/tomo_choice tomo/tomo_grid
  tomo/tomo_input tomo/tomo_recipe tomo/tomo_sizes tomo/tomo_slices tomo/tomo_steps
  coupled/continued_views coupled/coupled_recipe coupled/float_store coupled/own_views coupled/solved_slices
  coupled/spread_*
  project/placed_volume project/projection_*)
