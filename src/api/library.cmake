# librecon, and what lets other projects find it.

add_view(api src/api)
file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
add_library(recon SHARED ${api_sources})
target_include_directories(recon PRIVATE ${PROJECT_BINARY_DIR}/layers/api
                           INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}>
                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(recon PRIVATE recon_flags shared_run shared_io options gpu cpu math solve core
                      OpenMP::OpenMP_C Threads::Threads plain::fftw3f_threads plain::fftw3f)
# The library stays loaded, as OpenMP's threads and FFTW's lock may outlive a dlclose.
target_link_options(recon PRIVATE LINKER:--as-needed,-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/recon.map)
# A shared module that comes to need the rest of the program fails here. Clang's sanitizers would too.
if(NOT RECON_SANITIZE)
  target_link_options(recon PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(recon PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_library_path(recon)

install(TARGETS recon EXPORT recon LIBRARY COMPONENT library NAMELINK_COMPONENT development)
install(FILES src/api/recon.h TYPE INCLUDE COMPONENT development)

include(CMakePackageConfigHelpers)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/recon)
install(EXPORT recon NAMESPACE recon:: FILE reconConfig.cmake DESTINATION ${cmake_folder} COMPONENT development)
write_basic_package_version_file(reconConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/reconConfigVersion.cmake DESTINATION ${cmake_folder} COMPONENT development)

# The paths start from the file itself, so that any prefix may be chosen when it is installed.
file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(src/api/recon.pc.in recon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/recon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
