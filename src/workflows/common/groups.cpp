#include "workflows/common/groups.hpp"

#include <fmt/format.h>

#include <numeric>

namespace chronofleet::detail {

std::vector<std::int64_t> Groups::trials_of(std::int64_t point) const {
  std::vector<std::int64_t> numbers(static_cast<std::size_t>(size_));
  std::iota(numbers.begin(), numbers.end(), point * size_);
  return numbers;
}

std::size_t Groups::in_trials(std::size_t points) const {
  constexpr std::size_t largest = std::numeric_limits<std::size_t>::max();
  const auto size = static_cast<std::size_t>(size_);
  return points > largest / size ? largest : points * size;
}

std::optional<Candidate> Groups::ask(
    std::int64_t number,
    const std::function<std::optional<Candidate>(std::int64_t point)>& propose) const {
  std::optional candidate = member(number) == 0 ? propose(point(number)) : Candidate{latest_};
  if (candidate) candidate->point = point(number);
  return candidate;
}

bool Groups::started(const Config& config) {
  const bool first = member(started_++) == 0;
  if (first && size_ > 1) latest_ = shared(config);
  return first;
}

Config Groups::shared(const Config& config) const {
  Config own;
  for (const auto& [name, distribution] : parameters_) {
    const bool fixed = distribution.kind == Distribution::Kind::fixed;
    own.set(name, fixed ? distribution.arguments.at(0) : config.at(name));
  }
  return own;
}

std::int64_t whole_points(const std::string& key, std::int64_t trials, std::int64_t size) {
  if (checked_budget(key, trials) < size) {
    throw InputError(key, fmt::format("it is {}, but one set of parameters takes {} runs, and "
                                      "'trials' counts them all. Raise it.",
                                      trials, size));
  }
  return trials / size;
}

}  // namespace chronofleet::detail
