#pragma once

// A profile is one parameter to a model, and a number for each knot to a search: "force[0]", ...

#include <chronofleet/space.hpp>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/axis.hpp"

namespace chronofleet::detail {

[[nodiscard]] bool is_profile(const Distribution& distribution);

[[nodiscard]] std::string knot_name(std::string_view profile, std::size_t knot);
/// "force" for "force[3]". Empty if the name is not of that form.
[[nodiscard]] std::string_view profile_name(std::string_view knot);
/// 3 for "force[3]", which must be of that form.
[[nodiscard]] std::size_t knot_index(std::string_view knot);

/// One for each knot. Throws InputError if the distribution makes no sense.
[[nodiscard]] std::vector<Axis> knot_axes(const std::string& name, const Distribution& profile);
/// A value of a distribution that `knot_axes` accepts, with every knot at the lower bound.
[[nodiscard]] Value lowest_profile(const Distribution& profile);
[[nodiscard]] Value with_knots(const Value& profile, List values);

/// As `find`, `at` and `set` of a Table, but the name may be that of a knot.
[[nodiscard]] const Value* find_value(const Table& values, std::string_view name);
[[nodiscard]] const Value& value_at(const Table& values, std::string_view name);
void set_value(Table& values, std::string_view name, Value value);

/// With its knots in place of each profile.
[[nodiscard]] Table by_knot(const Table& values);
/// Likewise for what a user gives for the profiles of a checked space, each whole or as a list of
/// its knots. Throws InputError with `key` if one has another shape.
[[nodiscard]] Table by_knot(const std::string& key, const Table& given, const Space& space);

}  // namespace chronofleet::detail
