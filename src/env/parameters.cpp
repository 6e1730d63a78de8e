#include "env/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/declared.hpp"
#include "core/domain.hpp"
#include "core/knots.hpp"
#include "core/names.hpp"
#include "core/random.hpp"

namespace chronofleet::detail {

ParameterSpace::ParameterSpace(const Space& given, const std::vector<ParameterInfo>& declared) {
  check_declared(given, declared, "task");
  const Domain domain(given);
  axes_ = domain.axes();
  for (const ParameterInfo& parameter : declared) fixed_.set(parameter.name, parameter.fallback);
  for (const auto& [name, value] : domain.config(Point(axes_.size(), 0.5))) fixed_.set(name, value);
}

Table ParameterSpace::draw(std::uint64_t seed, std::int64_t episode) const {
  Table values = fixed_;
  redraw(values, seed, episode);
  return values;
}

void ParameterSpace::redraw(Table& values, std::uint64_t seed, std::int64_t episode) const {
  // Inverted, so that this is not the stream that a task makes from the same seed.
  Random random(~seed, episode);
  for (const Axis& axis : axes_)
    set_value(values, axis.name(), axis.value(axis.quantile(random.uniform())));
}

EpisodeParameters::EpisodeParameters(ParameterSpace space)
    : space_(std::move(space)), values_(space_.draw(0, 0)) {}

const Value& EpisodeParameters::at(std::string_view name) const {
  const Value* value = values_.find(name);
  if (value == nullptr) {
    throw InputError("parameters",
                     fmt::format("the task reads '{}', which is neither declared nor given. {}",
                                 name, values_.empty() ? "" : suggest(name, values_.names())));
  }
  if (building_) built_from_.set(name, *value);
  return *value;
}

void EpisodeParameters::replace(ParameterSpace space) {
  space_ = std::move(space);
  replaced_ = true;
}

void EpisodeParameters::draw(std::uint64_t seed, std::int64_t episode) {
  if (std::exchange(replaced_, false)) {
    // In place, since a task may hold a reference to a value.
    for (const auto& [name, value] : space_.draw(seed, episode)) values_.set(name, value);
  } else {
    space_.redraw(values_, seed, episode);
  }
}

void EpisodeParameters::assume(const Table& values) {
  for (const auto& [name, value] : values) values_.set(name, value);
  replaced_ = true;
}

void EpisodeParameters::begin_build() {
  building_ = true;
  built_from_ = {};
  count_at_build_ = values_.size();
}

bool EpisodeParameters::changed_since_build() const {
  // A task that declares nothing may have looked for a parameter that has only now been given.
  return values_.size() != count_at_build_ ||
         std::ranges::any_of(built_from_, [this](const Table::Entry& entry) {
           return values_.at(entry.name) != entry.value;
         });
}

}  // namespace chronofleet::detail
