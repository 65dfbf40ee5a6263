# The binaries of the Python package, in the layout of an installation. Only a wheel installs them.
set(component COMPONENT python EXCLUDE_FROM_ALL)
set(prefix gemmcheck/native)
install(TARGETS gemmcheck DESTINATION ${prefix}/bin ${component})
install(TARGETS clstrict gemmcheck-device-filter DESTINATION ${prefix}/lib ${component})
install(TARGETS clstrict-instrument DESTINATION ${prefix}/lib/gemmcheck ${component})
# A wheel has no symbolic links, so the library takes the name that the loader looks for.
install(PROGRAMS $<TARGET_FILE:clgemm> RENAME $<TARGET_SONAME_FILE_NAME:clgemm>
  DESTINATION ${prefix}/lib ${component})
install(FILES ${PROJECT_SOURCE_DIR}/src/gemmcheck/include/gemmcheck_plugin.h
  DESTINATION ${prefix}/include ${component})
