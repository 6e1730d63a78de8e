# The parts of report.html, among the helper files: src/report/page/, and plotly.js.
set(report_parts ${PROJECT_BINARY_DIR}/lib/chronofleet/report)
file(MAKE_DIRECTORY ${report_parts})
file(GLOB page_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/report/page/*)
foreach(file ${page_files})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${report_parts}/${name} SYMBOLIC)
endforeach()
install(FILES ${page_files} DESTINATION lib/chronofleet/report)

# Python's plotly package ships it. pip's isolated build cannot import that, so it is looked for.
set(plotly_folders)
foreach(prefix ${CMAKE_PREFIX_PATH} $ENV{CONDA_PREFIX} $ENV{VIRTUAL_ENV})
  file(GLOB found ${prefix}/lib/python3*/site-packages/plotly/package_data)
  list(APPEND plotly_folders ${found})
endforeach()
find_file(CHRONOFLEET_PLOTLY plotly.min.js PATHS ${Python_SITELIB}/plotly/package_data
          ${plotly_folders} NO_DEFAULT_PATH DOC "plotly.min.js, which draws the report's figures")

set(packed_plotly ${report_parts}/plotly.min.js.gz)
if(NOT EXISTS "${CHRONOFLEET_PLOTLY}")
  file(REMOVE ${packed_plotly})
  message(WARNING "plotly.min.js was not found, so reports will have no figures. "
                  "Install the Python package plotly, or set CHRONOFLEET_PLOTLY to the file.")
  return()
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CHRONOFLEET_PLOTLY})
file(SHA1 ${CHRONOFLEET_PLOTLY} plotly_hash)
if(NOT EXISTS ${packed_plotly} OR NOT plotly_hash STREQUAL CHRONOFLEET_PLOTLY_PACKED)
  file(REAL_PATH ${CHRONOFLEET_PLOTLY} plotly_file)
  file(ARCHIVE_CREATE OUTPUT ${packed_plotly} PATHS ${plotly_file} FORMAT raw COMPRESSION GZip)
  set(CHRONOFLEET_PLOTLY_PACKED ${plotly_hash} CACHE INTERNAL "")
endif()
install(FILES ${packed_plotly} DESTINATION lib/chronofleet/report)
