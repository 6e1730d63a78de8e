#pragma once

#include <chronofleet/soil.hpp>

#include "soil/coupled_body.hpp"

namespace chronofleet::detail::soil {

/// Keeps one body out of the walls, with damped springs that are as stiff as its step allows, and
/// with the soil's friction.
class WallContact {
 public:
  WallContact(const Solid& body, const SoilOptions& options);

  /// The impulse on the body over its next step. Adds the reactions to the walls' `impulses`.
  [[nodiscard]] Wrench push(const Solid& body, const Mobility& mobility, double seconds,
                            std::span<const Solid> walls, std::span<Wrench> impulses);

 private:
  struct Overlap {
    Vector point, normal;
    double depth;
  };
  struct Pair {
    /// They overlapped from the start, as a blade does that spans its bin.
    bool exempt = false;
    /// The force with which friction holds.
    Vector grip = Vector::Zero();
  };

  [[nodiscard]] std::vector<Overlap> overlaps(const Solid& body, const Solid& wall) const;

  SoilOptions options_;
  /// For each part of the body.
  std::vector<std::vector<Probe>> probes_;
  /// For each wall.
  std::vector<Pair> pairs_;
};

}  // namespace chronofleet::detail::soil
