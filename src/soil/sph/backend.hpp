#pragma once

#include <chronofleet/soil.hpp>
#include <map>
#include <string>

#include "soil/coupled_body.hpp"
#include "soil/sph/physics/law.hpp"

namespace chronofleet::detail::soil {

/// The walls and then, from `first_body`, the bodies.
struct Solids {
  std::span<const Solid> all;
  std::size_t first_body;
};

/// Of a device's memory.
struct Room {
  /// With what this soil has taken so far.
  double bytes;
  double bytes_a_particle;
};

/// Holds the particles, on the CPU or a GPU, and does the work of a step. Stepper says when.
class Backend {
 public:
  virtual ~Backend() = default;

  /// They take part from the next sorting.
  virtual void add(std::vector<Particle> particles) = 0;
  /// In any order.
  [[nodiscard]] virtual std::vector<Particle> particles() const = 0;
  /// Lists each particle's neighbours to `skin` beyond the kernel, and the solids that it may
  /// touch. Returns how many particles move.
  virtual std::size_t sort(const Solids& solids, double skin) = 0;
  /// `seconds` is the step's own, before rounding, and `sound` the wave speed. Adds to the solids'
  /// impulses.
  virtual Extremes advance(const Step& step, double seconds, double sound, const Solids& solids,
                           std::span<Wrench> impulses) = 0;
  /// Empty on the CPU.
  [[nodiscard]] virtual std::optional<Room> room() const { return std::nullopt; }
};

/// What a back end has spent. Filling it in slows the steps.
struct Profile {
  /// By kernel.
  std::map<std::string, double> seconds;
  /// The most that it has held on the device.
  std::size_t bytes = 0;
};

/// What the GPU's library offers.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// Why there is no device to use, and a remedy. Empty if there is one.
  [[nodiscard]] virtual std::string absence() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;
  /// `profile` may be null. A fault of the device throws std::runtime_error, and spoils the
  /// process.
  [[nodiscard]] virtual std::unique_ptr<Backend> backend(const SoilOptions& options,
                                                         Profile* profile) const = 0;
};

/// That library's one entry.
extern "C" [[gnu::visibility("default")]] const Gpu* chronofleet_soil_gpu();

}  // namespace chronofleet::detail::soil
