#pragma once

#include <string_view>

#include "analysis/surrogates/inputs.hpp"
#include "analysis/surrogates/response.hpp"

namespace chronofleet::detail {

/// A fast stand-in for a model: what surrogate.json holds.
struct Surrogate {
  SurrogateInputs inputs;
  Named<Response> outputs{};
  /// "gp", "pce" or "nn".
  std::string kind{};
  /// By output: its "r2" and "rmse".
  Table validation{};
  /// By output, for those that have one.
  Table units{};
  /// By output, for those that only some of the trials returned: the share that did.
  Named<double> partial{};

  /// `file` is for errors. Throws InputError if the text is damaged, or from a newer version.
  [[nodiscard]] static Surrogate parse(std::string_view text, const std::string& file);
  [[nodiscard]] std::string text() const;

  struct Predictions {
    /// A row for each config.
    Named<Matrix> values{};
    Named<Matrix> deviations{};
    /// A sentence for each way in which some config is outside the training range, and for each
    /// partial output.
    std::vector<std::string> warnings{};
  };
  /// Throws InputError for a config that it cannot take, or if the kind has no deviations.
  [[nodiscard]] Predictions predict(const std::vector<Config>& configs, bool deviations) const;
};

}  // namespace chronofleet::detail
