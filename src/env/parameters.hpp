#pragma once

#include <chronofleet/task.hpp>
#include <cstdint>
#include <vector>

#include "core/axis.hpp"

namespace chronofleet::detail {

/// What one environment's parameters may be.
class ParameterSpace {
 public:
  /// Throws InputError.
  ParameterSpace(const Space& given, const std::vector<ParameterInfo>& declared);

  /// Every parameter, with the defaults filled in, as in one episode.
  [[nodiscard]] Table draw(std::uint64_t seed, std::int64_t episode) const;
  /// Turns the result of one `draw` into that of another, without allocating for numbers.
  void redraw(Table& values, std::uint64_t seed, std::int64_t episode) const;

 private:
  std::vector<Axis> axes_;
  Table fixed_;
};

/// One environment's parameters in its current episode. It notes which of them `build` reads.
class EpisodeParameters final : public Parameters {
 public:
  explicit EpisodeParameters(ParameterSpace space);

  [[nodiscard]] const Value& at(std::string_view name) const override;
  [[nodiscard]] const Table& values() const { return values_; }

  /// From the next `draw` on.
  void replace(ParameterSpace space);
  void draw(std::uint64_t seed, std::int64_t episode);
  /// Until the next `draw`.
  void assume(const Table& values);

  /// What is read between these two calls is what the system was built from.
  void begin_build();
  void end_build() { building_ = false; }
  [[nodiscard]] bool changed_since_build() const;

 private:
  ParameterSpace space_;
  bool replaced_ = false;
  Table values_;
  bool building_ = false;
  mutable Table built_from_;
  std::size_t count_at_build_ = 0;
};

}  // namespace chronofleet::detail
