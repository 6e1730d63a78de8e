#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chronofleet/text.hpp>

#include "convert.hpp"
#include "data/measured_sheet.hpp"
#include "exec/cores.hpp"
#include "exec/gpus.hpp"
#include "exec/installation.hpp"
#include "report/causes.hpp"
#include "study/plan/plan.hpp"

// NOLINTNEXTLINE(readability-identifier-naming,performance-unnecessary-value-param)
NB_MODULE(_native, module) {
  namespace nb = nanobind;
  using namespace chronofleet;
  // A model may keep its trial, or a notebook its result, until the interpreter ends.
  nb::set_leak_warnings(false);
  detail::running_in_python(nb::cast<std::string>(nb::module_::import_("sys").attr("executable")));
  module.attr("version") = version();
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  const nb::exception<StoreError> store_error(module, "StoreError", PyExc_OSError);
  const nb::exception<detail::ModelChangedError> model_changed(module, "ModelChangedError",
                                                               input_error);
  input_error.attr("__doc__") = "A mistake in a study or its options. The message has the remedy.";
  store_error.attr("__doc__") = "A study could not be written or read. What was stored is intact.";
  input_error.attr("__module__") = "chronofleet";
  store_error.attr("__module__") = "chronofleet";
  module.def("exception_of", &detail::exception_of);
  module.def("is_time_heading", &detail::is_time_heading);
  module.def("usable_cores", &detail::usable_cores);
  module.def("usable_gpus", &detail::usable_gpus);
  module.def("helper_file",
             [](const std::string& name) { return detail::helper_file(name).string(); });
  python::bind_environments(module);
  python::bind_robots(module);
  python::bind_soil(module);
  python::bind_stray_files(module);
  python::bind_studies(module);
  python::bind_surrogates(module);
  python::bind_worker(module);
}
