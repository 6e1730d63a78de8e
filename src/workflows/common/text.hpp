#pragma once

// Parts of answers that several workflows share. Each text is as that of an Answer.

#include "study/workflow_kind.hpp"

namespace chronofleet::detail {

/// Usable if the summary has something under this key, or has no such key and a complete trial. The
/// winners are its "best" or its "pareto".
[[nodiscard]] Answer answer_under(const Table& summary, const char* key, std::string text);

/// What an optimisation seeks. `scope` follows the limits.
[[nodiscard]] std::string describe_goal(const Table& summary, const std::string& objective,
                                        const std::vector<std::string>& limits,
                                        std::string_view scope = {});
/// The summary's "best", with any standard errors.
[[nodiscard]] std::string describe_best(const Table& summary,
                                        const std::vector<std::vector<std::string>>& more = {});
/// A line with the outputs of the summary's "best" that the limits read, if there are any.
[[nodiscard]] std::string describe_limited(const Table& summary,
                                           const std::vector<std::string>& limits,
                                           std::string_view heading);

/// The summary's "pareto", with the outputs that the limits read.
[[nodiscard]] std::string describe_front(const Table& summary,
                                         const std::vector<std::string>& limits);

/// A line for the strong ones among the summary's "correlation", if there are any.
[[nodiscard]] std::string describe_correlations(const Table& summary);

/// The profiles among the parameters of the summary's "best".
[[nodiscard]] Figures best_profiles(const Table& summary);

}  // namespace chronofleet::detail
