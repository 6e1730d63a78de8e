#include "analysis/surrogates/profiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chronofleet/profile.hpp>
#include <cmath>

#include "core/json.hpp"
#include "core/knots.hpp"
#include "core/names.hpp"

namespace chronofleet::detail {
namespace {

// Empty unless `value` has that shape. Times may differ by rounding, as those of `linspace` do.
List knots_for(const Table& shape, const Value& value) {
  const List& times = shape.at("times").list();
  const auto same = [&times](const Value& a, const Value& b) {
    return a.is_number() && std::abs(a.number() - b.number()) <= 1e-9 * times.back().number();
  };
  const Value* knots = &value;
  if (Profile::describes(value)) {
    const Table& own = value.table();
    if (own.at("profile") != shape.at("profile") || !own.at("times").is_list() ||
        !std::ranges::equal(own.at("times").list(), times, same))
      return {};
    knots = &own.at("values");
  }
  return knots->is_list() && knots->list().size() == times.size() ? knots->list() : List();
}

std::string advice(const std::string& name, const Table& shape) {
  const List& times = shape.at("times").list();
  return fmt::format(
      "It was trained on {} profiles with knots at the times {:.200}. Give such a profile, a list "
      "of {}, or each knot by name, such as {}.",
      shape.at("profile").text(), to_json(times), counted(std::ssize(times), "number"),
      knot_name(name, 0));
}

}  // namespace

bool is_list_of_knots(const Value& value) {
  return value.is_list() && !value.list().empty() && value.list().front().is_number();
}

Value given_profile(const std::string& name, const Distribution& trained, const Config& given,
                    const Value& fallback) {
  const Value shape = lowest_profile(trained);
  const auto refuse = [&](const std::string& key, const std::string& cause) {
    return InputError(key, fmt::format("the surrogate {}. {}", cause, advice(name, shape.table())));
  };
  const Value* whole = given.find(name);
  List knots = knots_for(shape.table(), whole != nullptr ? *whole : fallback);
  if (whole != nullptr && knots.empty())
    throw refuse(name, fmt::format("cannot take {:.120}", to_json(*whole)));
  knots.resize(static_cast<std::size_t>(trained.knots.value()));
  for (std::size_t i = 0; i < knots.size(); ++i) {
    const std::string knot = knot_name(name, i);
    const Value* own = given.find(knot);
    if (own != nullptr) knots[i] = *own;
    if (own == nullptr && knots[i].is_null()) throw refuse(knot, "needs this knot");
    if (!knots[i].is_number() || !std::isfinite(knots[i].number())) {
      throw InputError(knot, fmt::format("the surrogate cannot take {:.80}. Give a finite number.",
                                         to_json(knots[i])));
    }
  }
  return with_knots(shape, std::move(knots));
}

}  // namespace chronofleet::detail
