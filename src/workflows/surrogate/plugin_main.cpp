// A saved surrogate as a model. Workers load this as a plugin, since `exec` knows no analysis.

#include "analysis/surrogates/surrogate.hpp"
#include "exec/models/plugin.hpp"
#include "exec/worker.hpp"

namespace chronofleet::detail {
namespace {

class SurrogateModel final : public Model {
 public:
  explicit SurrogateModel(Surrogate surrogate) : surrogate_(std::move(surrogate)) {}

  [[nodiscard]] ModelInfo info() const override {
    ModelInfo info{.description = "A surrogate."};
    for (const auto& [name, fallback] : surrogate_.inputs.defaults())
      info.parameters.push_back({name, fallback});
    for (const std::string& name : surrogate_.outputs.names()) {
      const Value* unit = surrogate_.units.find(name);
      info.outputs.push_back({name, unit != nullptr ? unit->text() : ""});
    }
    return info;
  }

  Outputs simulate(const Config& config, Trial& trial) override {
    const Surrogate::Predictions predictions = surrogate_.predict({config}, false);
    for (const std::string& warning : predictions.warnings)
      static_cast<WorkerTrial&>(trial).warn(warning);
    Outputs outputs;
    for (const auto& [name, values] : predictions.values) {
      outputs.set(name, surrogate_.outputs.at(name).array()
                            ? Output(std::vector(values.data(), values.data() + values.size()))
                            : Output(values(0, 0)));
    }
    return outputs;
  }

 private:
  Surrogate surrogate_;
};

std::unique_ptr<Model> open_surrogate(const std::string& text, const std::string& file) {
  return std::make_unique<SurrogateModel>(Surrogate::parse(text, file));
}

}  // namespace

extern "C" const void* chronofleet_openers_v2() {
  static const ModelOpener opener = open_surrogate;
  return static_cast<const void*>(&opener);
}

}  // namespace chronofleet::detail
