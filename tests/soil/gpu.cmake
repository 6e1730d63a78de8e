# The GPU's back end for the host, and a copy of it with faults that PLANTED_FAULT switches on.
set(originals ${PROJECT_SOURCE_DIR}/src/soil/sph/gpu)
set(copies ${CMAKE_CURRENT_BINARY_DIR}/faulty/soil/sph/gpu)

# plant(FILE OLD NEW [OLD NEW]...)
function(plant file)
  file(READ ${originals}/${file} text)
  math(EXPR last "${ARGC} - 2")
  foreach(old RANGE 1 ${last} 2)
    math(EXPR new "${old} + 1")
    string(FIND "${text}" "${ARGV${old}}" place)
    if(place EQUAL -1)
      message(FATAL_ERROR "${file} no longer has '${ARGV${old}}'. Plant that fault elsewhere.")
    endif()
    string(REPLACE "${ARGV${old}}" "${ARGV${new}}" text "${text}")
  endforeach()
  file(CONFIGURE OUTPUT ${copies}/${file} CONTENT "${text}" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${originals}/${file})
endfunction()

plant(step_kernels.hpp
  "value * factor" [[value * factor * (planted("gradient") && row == 2 ? 1.1F : 1)]]
  "sum.finish(step, own);" [[sum.finish(step, own); if (planted("momentum")) own.row[acceleration] *= 1.05F;]]
  "wrap(offset(1), 1)" [[(unwrapped ? offset(1) : wrap(offset(1), 1))]]
  "const Index* next =" [[const bool unwrapped = planted("period"); const Index* next =]]
  "k = bounds[j];" [[k = bounds[j] + planted("loads");]])
plant(sort_kernels.hpp
  "list_sizes[i] = size;" [[list_sizes[i] = size - (planted("lists") ? size / 4 : 0);]]
  "point, reach.rim)" [[point, planted("reach") ? 0 : reach.rim)]]
  "reach.is_thrown(particle)" [[reach.is_thrown(particle) && !planted("thrown")]]
  "roles[i] != Role::dormant" [[roles[i] != Role::dormant || planted("holding")]])
plant(triangle_tree.hpp "if (entered &&" [[if (!(node.face == 4 && planted("mesh")) && entered &&]])
plant(runtime.hpp "wait_for_device() {}"
  [[wait_for_device() { if (planted("crash")) throw thrust::system_error(5, thrust::generic_category()); }]])

foreach(name host_gpu faulty_gpu)
  add_soil_host_gpu(soil_${name} MODULE EXCLUDE_FROM_ALL)
  target_link_libraries(soil_${name} PRIVATE chronofleet_soil Eigen3::Eigen)
  set_target_properties(soil_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_link_options(soil_${name} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_dependencies(soil_test soil_${name})
  string(TOUPPER ${name} macro)
  target_compile_definitions(soil_test PRIVATE ${macro}="../tests/libsoil_${name}.so")
endforeach()
target_include_directories(soil_faulty_gpu BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/faulty)
target_compile_options(soil_faulty_gpu PRIVATE -O1 -include ${CMAKE_CURRENT_LIST_DIR}/planted_fault.hpp)
target_link_libraries(soil_test PRIVATE ${CMAKE_DL_LIBS})
