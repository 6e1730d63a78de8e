#pragma once

#include <vector>

#include "soil/sph/physics/proximity.hpp"

namespace chronofleet::detail::soil {

/// Where new particles may go: square layers, each lying in the hollows of the last.
class Lattice {
 public:
  /// Centred across the bounds, and standing on their bottom.
  Lattice(const Eigen::AlignedBox3d& bounds, const Eigen::Array3i& size, const SoilOptions& options)
      : spacing_(options.spacing),
        period_(options.period),
        size_(size),
        centre_(bounds.center()),
        corner_(centre_ - size.cast<double>().matrix() * spacing_ / 2),
        taken_(index(size.x(), 0, 0)) {
    corner_.z() = bounds.min().z();
  }

  [[nodiscard]] const Eigen::Array3i& size() const { return size_; }
  [[nodiscard]] Vector site(int x, int y, int z) const {
    const double stagger = z % 2 == 0 ? 0.25 : 0.75;
    return corner_ + spacing_ * Vector(x + stagger, y + stagger, z + 0.5);
  }
  [[nodiscard]] bool is_taken(int x, int y, int z) const { return taken_[index(x, y, z)]; }

  /// For a particle that is already there.
  void take_sites_near(const Vector& particle) {
    const Vector image = nearest_image(particle, centre_, period_);
    const int along_x = period_[0] > 0 ? 1 : 0, along_y = period_[1] > 0 ? 1 : 0;
    for (int x = -along_x; x <= along_x; ++x) {
      for (int y = -along_y; y <= along_y; ++y)
        take(image + Vector(x * period_[0], y * period_[1], 0));
    }
  }

 private:
  [[nodiscard]] std::size_t index(long x, long y, long z) const {
    return static_cast<std::size_t>((x * size_.y() + y) * size_.z() + z);
  }

  void take(const Vector& point) {
    // In spacings. No point within a lattice is further than 0.75 from all of its sites.
    constexpr double room = 0.8;
    const Eigen::Array3d cell = ((point - corner_) / spacing_).array().floor();
    if ((cell < -1).any() || (cell > size_.cast<double>()).any()) return;
    const Eigen::Array3i low = (cell.cast<int>() - 1).max(0);
    const Eigen::Array3i high = (cell.cast<int>() + 1).min(size_ - 1);
    for (int x = low.x(); x <= high.x(); ++x) {
      for (int y = low.y(); y <= high.y(); ++y) {
        for (int z = low.z(); z <= high.z(); ++z) {
          if ((site(x, y, z) - point).norm() < room * spacing_) taken_[index(x, y, z)] = true;
        }
      }
    }
  }

  double spacing_;
  std::array<double, 2> period_;
  Eigen::Array3i size_;
  Vector centre_, corner_;
  std::vector<bool> taken_;
};

}  // namespace chronofleet::detail::soil
