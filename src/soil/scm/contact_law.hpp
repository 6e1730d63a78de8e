#pragma once

#include "soil/coupled_body.hpp"
#include "soil/scm/footprint.hpp"

namespace chronofleet::detail::soil {

/// The constants by which the law gives way to a long step. They are our own.
struct ScmTuning {
  double most_rebound = 0.1;      // Of the sinkage or the spacing: the soil is never made softer.
  double unfelt_rebound = 0.003;  // Of the sinkage; `stable_coupling` allows so much.
  double most_travel_gain =
      100;                    // The stiffness against a body's travel, over that against its fall.
  double damper_share = 0.3;  // Of a free body's speed: the most that a damper takes in a step.
  double most_sway_damping = 0.02;  // Of the shear strength that has yet to build up.
  double steepest = 4;              // A body's slope. Steeper squares would push without bound.
  double least_rim_speed = 2e-3;    // m/s. A slower wheel's slip is mostly rounding.
};
inline constexpr ScmTuning scm_tuning;

/// Bekker's pressure and Janosi's shear, on the nodes that a body presses.
class ContactLaw {
 public:
  /// Throws InputError.
  explicit ContactLaw(const ScmOptions& options);

  struct Pressing {
    const Solid& body;
    const CoupledBody& coupled;
    double seconds;
    /// Counts the field's steps.
    std::int64_t step;
  };
  /// Deforms the footprints' nodes and sets the body's load. Returns the longest step with which
  /// the body is sure to be stable.
  double press(std::span<const Footprint> footprints, const Pressing& pressing, Wrench& load);

  [[nodiscard]] double stable_coupling(double mass, double area) const;

 private:
  struct Contact {
    const Footprint& footprint;
    const Footprint::Touch& touch;
    Vector normal;
    /// Of the body's surface there, and of the middle of the footprint's largest part.
    Vector velocity, travel;
    /// Along the body's surface.
    double area;
    double yield_pressure;
  };
  /// The material, as far as one body can follow it at one step.
  struct Springs {
    /// Damped by one step of itself, it would stop the body dead if that were free.
    double critical_stiffness;
    double stiffness, shear_modulus;
    /// A share of the shear strength for each m/s.
    double sway_damping;
  };

  void add_contacts(const Footprint& footprint, const Solid& body);
  [[nodiscard]] Springs springs_for(const Pressing& pressing) const;
  /// These update the node. The shear is a share of the strength.
  [[nodiscard]] double pressure_at(const Contact& contact, const Springs& springs,
                                   const Pressing& pressing) const;
  [[nodiscard]] Vector shear_at(const Contact& contact, const Springs& springs,
                                double seconds) const;

  ScmMaterial material_;
  double spacing_, friction_;
  std::vector<Contact> contacts_;
};

}  // namespace chronofleet::detail::soil
