#pragma once

#include "core/domain.hpp"

namespace chronofleet::detail {

/// True for a list that stands for one profile's knots, and not for several profiles.
[[nodiscard]] bool is_list_of_knots(const Value& value);

/// The value of the profile `name` in `given`, which may have it whole, as a list of its knots, or
/// knot by knot. `fallback` is its default. Throws InputError if it has another shape than the
/// trained one, or lacks a knot.
[[nodiscard]] Value given_profile(const std::string& name, const Distribution& trained,
                                  const Config& given, const Value& fallback);

}  // namespace chronofleet::detail
