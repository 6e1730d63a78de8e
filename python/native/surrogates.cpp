#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "analysis/surrogates/surrogate.hpp"
#include "convert.hpp"

namespace chronofleet::python {
namespace {

using detail::Surrogate;

// A config for each entry of the lists that stand for several values. Empty if none does.
std::optional<std::vector<Config>> spread(const Surrogate& surrogate, const Config& given) {
  std::optional<std::vector<Config>> configs;
  for (const auto& [name, value] : given) {
    if (!value.is_list() || surrogate.inputs.takes(name, value)) continue;
    if (!configs) configs.emplace(value.list().size());
    if (configs->size() != value.list().size()) {
      throw InputError(name, "it has " + std::to_string(value.list().size()) +
                                 " values, but another parameter has " +
                                 std::to_string(configs->size()) + ". Give as many, or one.");
    }
    for (std::size_t i = 0; i < configs->size(); ++i) (*configs)[i].set(name, value.list()[i]);
  }
  for (std::size_t i = 0; configs && i < configs->size(); ++i) {
    for (const auto& [name, value] : given) {
      if (!(*configs)[i].contains(name)) (*configs)[i].set(name, value);
    }
  }
  return configs;
}

// By output: its shape, and its doubles in C order.
nb::dict shaped(const Surrogate& surrogate, const Named<detail::Matrix>& outputs, bool several) {
  nb::dict all;
  for (const auto& [name, values] : outputs) {
    std::vector<detail::Index> shape;
    if (several) shape.push_back(values.rows());
    if (surrogate.outputs.at(name).array()) shape.push_back(values.cols());
    const detail::Matrix by_row = values.transpose();
    all[to_python(std::string_view(name))] = nb::make_tuple(
        shape,
        nb::bytearray(by_row.data(), static_cast<std::size_t>(by_row.size()) * sizeof(double)));
  }
  return all;
}

// nanobind would take a Surrogate itself for something that can be copied.
struct Loaded {
  std::unique_ptr<const Surrogate> surrogate;
};

nb::tuple predict(const Loaded& loaded, nb::handle params, bool deviations) {
  const Surrogate& surrogate = *loaded.surrogate;
  const Config given = to_value(params).table();
  bool several = false;
  Surrogate::Predictions predictions;
  {
    const nb::gil_scoped_release release;
    auto configs = spread(surrogate, given);
    several = configs.has_value();
    predictions =
        surrogate.predict(std::move(configs).value_or(std::vector<Config>{given}), deviations);
  }
  return nb::make_tuple(shaped(surrogate, predictions.values, several),
                        shaped(surrogate, predictions.deviations, several), predictions.warnings);
}

}  // namespace

void bind_surrogates(nb::module_& module) {
  nb::class_<Loaded>(module, "Surrogate")
      .def_static(
          "parse",
          [](const std::string& text, const std::string& file) {
            return Loaded{std::make_unique<const Surrogate>(Surrogate::parse(text, file))};
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def("predict", &predict);
}

}  // namespace chronofleet::python
