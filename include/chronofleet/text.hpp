#pragma once

// Results as text, for people and for programs.

#include <chronofleet/record.hpp>
#include <chronofleet/result.hpp>
#include <string>

namespace chronofleet {

/// The answer, the warnings and the commonest failures, in plain words.
[[nodiscard]] std::string describe(const Result& result);
/// Why the study stopped, and the command that continues it.
[[nodiscard]] std::string next_step(const Result& result);
/// A line for each output, or the cause of failure.
[[nodiscard]] std::string describe(const TrialRecord& trial);
[[nodiscard]] std::string describe(const std::string& name, const ModelInfo& model);

[[nodiscard]] std::string json(const Value& value);
[[nodiscard]] std::string json(const Outputs& outputs);
/// A number, true, false or a list if the text is JSON for one; otherwise the text.
[[nodiscard]] Value parse_value(const std::string& text);

[[nodiscard]] std::string version();

}  // namespace chronofleet
