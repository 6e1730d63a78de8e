#pragma once

#include <functional>
#include <unordered_map>

#include "study/workflow.hpp"

namespace chronofleet::detail {

/// Runs each point as several trials, its members, which are numbered in a row.
class Groups {
 public:
  /// `parameters` must outlive it.
  Groups(const Space& parameters, std::int64_t size) : parameters_(parameters), size_(size) {}

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t point(std::int64_t number) const { return number / size_; }
  [[nodiscard]] std::size_t member(std::int64_t number) const {
    return static_cast<std::size_t>(number % size_);
  }
  [[nodiscard]] std::vector<std::int64_t> trials_of(std::int64_t point) const;
  /// A count of points as one of trials. The largest count stays the largest.
  [[nodiscard]] std::size_t in_trials(std::size_t points) const;

  /// A point's first member is what `propose` gives for that point, and the others are like it.
  /// The caller adds the member's conditions.
  [[nodiscard]] std::optional<Candidate> ask(
      std::int64_t number,
      const std::function<std::optional<Candidate>(std::int64_t point)>& propose) const;
  /// Once for each trial, in order. True if it is a point's first.
  bool started(const Config& config);
  /// A member's parameters without its conditions.
  [[nodiscard]] Config shared(const Config& config) const;

 private:
  const Space& parameters_;
  std::int64_t size_;
  std::int64_t started_ = 0;
  Config latest_;
};

/// Holds what members give until their whole point has ended.
template <class Part>
class Gathering {
 public:
  /// Every member's part, in order, if this was the last to end.
  std::optional<std::vector<Part>> add(const Groups& groups, std::int64_t number, Part part) {
    Open& open = open_[groups.point(number)];
    open.parts.resize(static_cast<std::size_t>(groups.size()));
    open.parts[groups.member(number)] = std::move(part);
    if (++open.ended < groups.size()) return std::nullopt;
    return std::move(open_.extract(groups.point(number)).mapped().parts);
  }

 private:
  struct Open {
    std::vector<Part> parts;
    std::int64_t ended = 0;
  };

  std::unordered_map<std::int64_t, Open> open_;
};

/// How many points of `size` trials a budget pays for. Throws InputError if it pays for none.
[[nodiscard]] std::int64_t whole_points(const std::string& key, std::int64_t trials,
                                        std::int64_t size);

}  // namespace chronofleet::detail
