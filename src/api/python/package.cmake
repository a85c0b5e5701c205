# The Python package. pip takes its modules from the sources, and the library from here.
if(SKBUILD)
  install(FILES $<TARGET_FILE:recon> DESTINATION recon_mpi RENAME librecon.so COMPONENT python)
  return()
endif()

# The tests import it from the build tree, and so can anyone with PYTHONPATH=build/python.
set(staged ${PROJECT_BINARY_DIR}/python/recon_mpi)
file(MAKE_DIRECTORY ${staged})
file(GLOB modules CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/recon_mpi/*.py)
foreach(module ${modules})
  get_filename_component(name ${module} NAME)
  file(CREATE_LINK ${module} ${staged}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/librecon.so ${staged}/librecon.so SYMBOLIC)
