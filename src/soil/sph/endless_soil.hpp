#pragma once

#include <chronofleet/soil.hpp>
#include <functional>
#include <set>

#include "soil/solid.hpp"

namespace chronofleet::detail::soil {

/// How far soil must reach beyond a body: past what moves, there must be some that holds it.
[[nodiscard]] inline double margin_of(const SoilOptions& options) {
  return options.reach.value_or(0) + 4 * options.spacing;
}

/// Level SPH soil below z = 0, on a floor. It is made a patch at a time, as bodies come near.
class EndlessSoil final : public DeformableGround {
 public:
  /// `options.reach` is set.
  EndlessSoil(const SoilOptions& options, double depth);

  std::size_t add_body(const std::vector<SoilShape>& shapes, const BodyState& state) override;
  void advance(double seconds, std::span<const BodyState> bodies) override;
  [[nodiscard]] std::span<const BodyLoad> body_loads() const override { return soil_.body_loads(); }
  [[nodiscard]] double stable_coupling(double mass, double area) const override {
    return soil_.stable_coupling(mass, area);
  }
  /// The height of the surface as it is now: the top particle over each square, blended.
  [[nodiscard]] std::function<double(double, double)> surface() const;

 private:
  void fill_around(const Solid::Part& part);

  Soil soil_;
  double spacing_, depth_, patch_, margin_;
  std::vector<Solid> bodies_;
  std::set<std::pair<long, long>> made_;
};

}  // namespace chronofleet::detail::soil
