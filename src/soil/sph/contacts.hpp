#pragma once

#include <chronofleet/soil.hpp>
#include <vector>

#include "soil/coupled_body.hpp"
#include "soil/sph/kernels.hpp"
#include "soil/sph/smoothing.hpp"

namespace chronofleet::detail::soil {

/// A solid stands for the soil that would fill it, with each particle's own stress, and with its
/// velocity mirrored so that it does not slip. Its load is the reaction, so momentum is conserved.
class Contacts {
 public:
  /// In spacings from a particle's centre. A body acts on none that is further, or it would squeeze
  /// the soil before it arrived, and acts fully from `arrived`.
  static constexpr double body_range = 0.6, arrived = 0.45;

  Contacts(const Smoothing& smoothing, const SoilOptions& options)
      : smoothing_(smoothing), options_(options) {}

  /// Notes which particles of the cluster the solid touches, and adds its part of their gradient.
  /// `candidates` has a bit for each lane that it may touch.
  void touch(const Cluster& cluster, unsigned candidates, const Solid& solid, bool is_body,
             Wrench& load, Gradient& gradient);
  /// Once their stress is updated: accelerates them, and adds to the loads. `sound` is the wave
  /// speed.
  void push(Cluster& cluster, double sound);

 private:
  struct Contact {
    std::size_t lane;
    Wrench* load;
    Vector arm, normal, slip;
    double distance, weight;
  };

  const Smoothing& smoothing_;
  const SoilOptions& options_;
  std::vector<Contact> contacts_;
};

[[nodiscard]] inline Vector vector_at(const Cluster& cluster, Row row, std::size_t lane) {
  return {cluster.row[row][lane], cluster.row[row + 1][lane], cluster.row[row + 2][lane]};
}

}  // namespace chronofleet::detail::soil
