find_package(assimp CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(embree 4 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(muparser CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(pugixml CONFIG REQUIRED)
find_package(simdutf CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(urdfdom CONFIG REQUIRED)
find_package(console_bridge CONFIG REQUIRED)
find_package(xsimd CONFIG REQUIRED)
find_path(BOOST_HEADERS boost/random/sobol.hpp REQUIRED)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)
foreach(name matio udunits2 zip)
  find_library(${name}_library ${name} REQUIRED)
endforeach()
# glibc has iconv, but conda's header names the functions of its own library.
find_library(iconv_library iconv)
include_directories(SYSTEM ${BOOST_HEADERS} ${XXHASH_HEADERS})
if(NOT TARGET SQLite3::SQLite3) # Its name before CMake 4.3.
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()

# chronofleet::model, for plugins: headers alone.
add_library(chronofleet_model INTERFACE)
target_include_directories(chronofleet_model INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(chronofleet_model INTERFACE cxx_std_20)
set_target_properties(chronofleet_model PROPERTIES EXPORT_NAME model)
install(TARGETS chronofleet_model EXPORT chronofleet)

add_layer(core LIBRARIES ${CMAKE_DL_LIBS} muparser::muparser nlohmann_json::nlohmann_json)
add_layer(input USES core LIBRARIES simdutf::simdutf tomlplusplus::tomlplusplus
          $<$<BOOL:${iconv_library}>:${iconv_library}>)
add_layer(numerics USES core LIBRARIES Eigen3::Eigen)
add_layer(data USES input numerics
          LIBRARIES ${matio_library} pugixml::pugixml ${udunits2_library} ${zip_library})
add_layer(search USES numerics LIBRARIES Eigen3::Eigen)
add_layer(exec USES input LIBRARIES ${CMAKE_DL_LIBS} Threads::Threads)
add_layer(env USES exec LIBRARIES Threads::Threads)
add_layer(analysis USES numerics LIBRARIES Eigen3::Eigen Threads::Threads)
add_layer(render LIBRARIES assimp::assimp Eigen3::Eigen embree)
add_layer(soil USES core render LIBRARIES ${CMAKE_DL_LIBS} Eigen3::Eigen OpenMP::OpenMP_CXX xsimd)
set_target_properties(chronofleet_soil PROPERTIES EXPORT_NAME soil)
build_avx2_kernels()
if(CHRONOFLEET_CUDA)
  add_soil_cuda(chronofleet_soil_cuda MODULE)
  target_link_libraries(chronofleet_soil_cuda PRIVATE chronofleet_soil Eigen3::Eigen)
  target_link_options(chronofleet_soil_cuda PRIVATE ${no_undefined_symbols}
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  place_helper(chronofleet_soil_cuda soil_cuda)
endif()
add_layer(urdf USES input render
          LIBRARIES console_bridge::console_bridge Eigen3::Eigen pugixml::pugixml urdfdom::urdfdom_model)
add_layer(store USES core LIBRARIES SQLite3::SQLite3 Threads::Threads)
add_layer(report USES store LIBRARIES simdutf::simdutf)
target_compile_definitions(chronofleet_report PRIVATE CHRONOFLEET_VERSION="${PROJECT_VERSION}")
include(${PROJECT_SOURCE_DIR}/cmake/report.cmake)
add_layer(study USES analysis data exec report LIBRARIES Eigen3::Eigen Threads::Threads)
add_layer(workflows USES search study LIBRARIES Eigen3::Eigen)
add_layer(api USES workflows LIBRARIES Eigen3::Eigen)

# chronofleet::chronofleet, for programs that run studies.
add_library(chronofleet INTERFACE)
target_link_libraries(chronofleet INTERFACE chronofleet_api)
install(TARGETS chronofleet EXPORT chronofleet)

add_executable(chronofleet_cli cli/main.cpp cli/commands.cpp)
target_link_libraries(chronofleet_cli PRIVATE chronofleet CLI11::CLI11)
set_target_properties(chronofleet_cli PROPERTIES OUTPUT_NAME chronofleet)
install(TARGETS chronofleet_cli DESTINATION bin)

# These spend their time in other layers, so optimising them further only slows the build.
foreach(target input report workflows api)
  target_compile_options(chronofleet_${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
target_compile_options(chronofleet_cli PRIVATE -O0)

add_executable(chronofleet_keeper exec/keeper_main.cpp)
target_include_directories(chronofleet_keeper PRIVATE .)
place_helper(chronofleet_keeper keeper)

# It is loaded into other people's programs, so it brings no runtime of its own.
add_library(chronofleet_open_logger MODULE exec/models/open_logger_main.cpp)
target_include_directories(chronofleet_open_logger PRIVATE .)
target_compile_options(chronofleet_open_logger PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(chronofleet_open_logger PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(chronofleet_open_logger PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(chronofleet_open_logger PROPERTIES INSTALL_RPATH "" INSTALL_RPATH_USE_LINK_PATH OFF)
place_helper(chronofleet_open_logger open_logger)
add_dependencies(chronofleet_keeper chronofleet_open_logger)

add_executable(chronofleet_worker exec/worker_main.cpp)
target_link_libraries(chronofleet_worker PRIVATE chronofleet_exec)
place_helper(chronofleet_worker worker)

add_executable(chronofleet_host exec/cluster/host_main.cpp)
target_link_libraries(chronofleet_host PRIVATE chronofleet_exec)
place_helper(chronofleet_host host)

add_library(chronofleet_surrogates MODULE workflows/surrogate/plugin_main.cpp)
target_link_libraries(chronofleet_surrogates PRIVATE chronofleet_analysis Eigen3::Eigen)
target_link_options(chronofleet_surrogates PRIVATE ${no_undefined_symbols}
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
place_helper(chronofleet_surrogates surrogate_opener)

add_library(chronofleet_tables MODULE data/plugin_main.cpp)
target_link_libraries(chronofleet_tables PRIVATE chronofleet_data fmt::fmt)
target_link_options(chronofleet_tables PRIVATE ${no_undefined_symbols}
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
place_helper(chronofleet_tables table_reader)

if(CHRONOFLEET_CHRONO)
  find_package(Chrono CONFIG QUIET GLOBAL)
endif()
if(TARGET Chrono::Chrono_core)
  add_subdirectory(models)
  add_subdirectory(robot)
else()
  message(STATUS "Building without Chrono, so without the built-in models")
endif()
