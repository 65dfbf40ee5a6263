# What is installed, and where. Every path that the installed files hold is relative, so the same
# rules serve `cmake --install`, the .deb and a tarball that may be unpacked anywhere.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Installs what find_package(NAME) reads: the export set NAME, NAME-config.cmake, a version file and
# the further files given.
function(install_cmake_package name)
  set(directory ${CMAKE_INSTALL_LIBDIR}/cmake/${name})
  set(version_file ${CMAKE_CURRENT_BINARY_DIR}/${name}-config-version.cmake)
  write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion)
  install(EXPORT ${name} NAMESPACE ${name}:: FILE ${name}-targets.cmake DESTINATION ${directory})
  install(FILES ${name}-config.cmake ${version_file} ${ARGN} DESTINATION ${directory})
endfunction()

# Sets OUTPUT to the path from one absolute directory to another.
function(get_relative_path from to output)
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from} OUTPUT_VARIABLE path)
  set(${output} ${path} PARENT_SCOPE)
endfunction()

# One library search path serves the build tree and every installation. To rewrite it at install time,
# CMake would pad it with empty entries, which the loader takes for the current directory.
set(fixed_search_path BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(clgemm clgemm-compat PROPERTIES ${fixed_search_path})
install(TARGETS clgemm clgemm-compat EXPORT clgemm INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/src/clgemm/include/clgemm.h TYPE INCLUDE)
install_cmake_package(clgemm)

get_relative_path(${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR} pc_to_include)
configure_file(clgemm.pc.in clgemm.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/clgemm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT GEMMCHECK_BUILD_CHECKER)
  return()
endif()

set(tier_programs test-short test-medium test-full)
get_relative_path(${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR} bin_to_lib)
set(search_path $ORIGIN/../lib $ORIGIN/${bin_to_lib} $ORIGIN/${bin_to_lib}/gemmcheck)
list(REMOVE_DUPLICATES search_path)
set_property(TARGET gemmcheck ${tier_programs} APPEND PROPERTY INSTALL_RPATH ${search_path})
set_target_properties(gemmcheck ${tier_programs} clstrict clstrict-instrument
  gemmcheck-device-filter PROPERTIES ${fixed_search_path})
if(NOT GEMMCHECK_SANITIZE)
  # A symbol that a program exports would replace the system libstdc++'s in drivers, plugins and LLVM.
  set_property(TARGET gemmcheck ${tier_programs} clstrict-instrument APPEND PROPERTY
    LINK_OPTIONS LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/no_exports.map)
endif()
set_property(TARGET gemmcheck_plugin PROPERTY EXPORT_NAME plugin)

install(TARGETS clstrict gemmcheck-device-filter LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
# Not in the dependency set: libLLVM comes with the machine's clang, and is never bundled.
install(TARGETS clstrict-instrument DESTINATION ${CMAKE_INSTALL_LIBDIR}/gemmcheck)
install(FILES ${PROJECT_SOURCE_DIR}/src/clstrict/include/clstrict.h TYPE INCLUDE)
install(TARGETS gemmcheck EXPORT gemmcheck RUNTIME_DEPENDENCY_SET third_party)
install(TARGETS ${tier_programs} RUNTIME_DEPENDENCY_SET third_party)
configure_file(gemmcheck-gpu-report.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gemmcheck-gpu-report COPYONLY)
install(PROGRAMS gemmcheck-gpu-report.sh TYPE BIN RENAME gemmcheck-gpu-report)
install(TARGETS gemmcheck_plugin EXPORT gemmcheck INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/src/gemmcheck/include/gemmcheck_plugin.h TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC PATTERN CMakeLists.txt EXCLUDE
  PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/gemmcheck.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/gemmcheck.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME gemmcheck)
install_cmake_package(gemmcheck gemmcheck_add_test.cmake)

# Installed, these two lie beside the pages that they link to.
foreach(page README.md CHANGELOG.md)
  file(READ ${PROJECT_SOURCE_DIR}/${page} text)
  string(REPLACE "](docs/" "](" text "${text}")
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${page} "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} TYPE DOC)
endforeach()

# Copies of the shared libraries that the programs need, which only the tarball asks for. The ICD
# loader is among them, since not every driver brings one. The C and C++ runtimes stay the machine's
# own: its OpenCL driver loads them too.
install(RUNTIME_DEPENDENCY_SET third_party
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/gemmcheck COMPONENT bundled EXCLUDE_FROM_ALL
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+)\\.so")

# The notices of the libraries that are compiled in or bundled, where Debian keeps them. Without one
# there is no tarball.
foreach(package libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev libfmt-dev libgtest-dev
    libpugixml-dev libxxhash-dev nlohmann-json3-dev ocl-icd-libopencl1 opencl-clhpp-headers)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  set(destination DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME ${package})
  install(FILES ${notice} ${destination} OPTIONAL)
  install(FILES ${notice} ${destination} COMPONENT bundled EXCLUDE_FROM_ALL)
  install(FILES ${notice} DESTINATION gemmcheck/third-party RENAME ${package}
    COMPONENT python EXCLUDE_FROM_ALL OPTIONAL)
endforeach()
# The notice of OpenCL's headers only refers to its licence.
install(FILES /usr/share/common-licenses/Apache-2.0 DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party
  COMPONENT bundled EXCLUDE_FROM_ALL)

if(PROJECT_IS_TOP_LEVEL)
  include(cpack.cmake)
endif()
