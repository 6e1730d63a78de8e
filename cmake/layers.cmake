# Most of a source's time goes on the same headers, so a layer is compiled as one. Names at file
# scope must therefore be unique within it. clang-tidy still checks each source by itself.
function(build_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CHRONOFLEET_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# add_layer(NAME [USES layer...] [LIBRARIES target...])
#
# Builds src/NAME as a shared library in which no symbol may be undefined, so that a call into a
# layer that it does not name fails to link.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "_main\\.cpp$|/gpu/[^/]*$")
  list(TRANSFORM layer_USES PREPEND chronofleet_)

  set(target chronofleet_${name})
  add_library(${target} SHARED ${sources})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(
    ${target}
    PUBLIC chronofleet_model ${layer_USES}
    PRIVATE fmt::fmt ${layer_LIBRARIES})
  target_link_options(${target} PRIVATE ${no_undefined_symbols}
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  build_together(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME _${name} VISIBILITY_INLINES_HIDDEN ON)
  install(TARGETS ${target} EXPORT chronofleet LIBRARY DESTINATION lib)
endfunction()

# A program or plugin that the engine starts or loads itself: see src/core/helper_file.hpp.
function(place_helper target name)
  set(folder ${PROJECT_BINARY_DIR}/lib/chronofleet)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
                        RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
  install(TARGETS ${target} DESTINATION lib/chronofleet)
endfunction()
