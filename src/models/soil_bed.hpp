#pragma once

#include <chronofleet/soil_coupling.hpp>
#include <set>

namespace chronofleet::detail {

/// Endless level soil below z = 0, with Chrono bodies on it.
class SoilBed {
 public:
  /// Particles on a floor, which are made a patch at a time, as bodies come near. `options.reach`
  /// is set.
  SoilBed(const SoilOptions& options, double depth);
  explicit SoilBed(const ScmOptions& options);

  /// Before the first step.
  void add_body(chrono::ChBody& body, const SoilShape& shape);
  /// As SoilCoupling's.
  void advance(double seconds);

  [[nodiscard]] const DeformableGround& ground() const { return *ground_; }
  [[nodiscard]] chrono::ChVector3d force(std::size_t body) const;

 private:
  void fill_near_bodies(Soil& soil);

  std::unique_ptr<DeformableGround> ground_;
  SoilCoupling coupling_{*ground_};
  double depth_ = 0, patch_ = 0, margin_ = 0;
  std::vector<std::pair<const chrono::ChBody*, SoilShape>> bodies_;
  std::set<std::pair<long, long>> made_;
};

}  // namespace chronofleet::detail
