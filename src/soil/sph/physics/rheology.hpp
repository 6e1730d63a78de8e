#pragma once

#include "soil/sph/physics/law.hpp"
#include "soil/sph/physics/scalar.hpp"

namespace chronofleet::detail::soil::physics {

/// One step of a particle's stress: an elastic trial with Jaumann's rate, and then a return to the
/// yield surface. `State` can `get` and `set` its rows.
template <class V, class State>
class StressUpdate {
 public:
  CHRONOFLEET_HD StressUpdate(State& state, const Step& step)
      : state_(state), law_(step.law), seconds_(step.seconds) {}

  /// `sums(row)` gives each Sum. Returns the bulk modulus for the next step.
  template <class Sums>
  CHRONOFLEET_HD V apply(const Sums& sums) {
    const V old_ratio = get(volume_ratio);
    V s[6];
    for (std::size_t i = 0; i < 6; ++i)
      s[i] = get(stress + i) * (law_.rho / (old_ratio * old_ratio));
    const V old_pressure = (s[0] + s[1] + s[2]) * (-1.0F / 3);
    for (std::size_t i = 0; i < 3; ++i) s[i] += old_pressure;
    const V old_shear = shear_of(s);
    bulk_ = bulk_modulus(old_pressure);
    rigidity_ = bulk_ * law_.shear_over_bulk;
    bulk_ *= 1.0F - (1 - law_.remoulded_bulk) * min(get(flow) * (1 / remoulding_strain), V(1));

    V strain[9];
    for (std::size_t k = 0; k < 9; ++k)
      strain[k] = sums(velocity_gradient + k) * (old_ratio * seconds_);
    const V expansion = strain[0] + strain[4] + strain[8];
    deform(s, strain, expansion);

    const V opened = expansion + get(gap);
    const V trial_pressure = old_pressure - bulk_ * opened;
    // Cohesion bears some tension, until the soil cracks.
    const V least = select(get(gap) > V(0), V(0), V(-law_.cohesion / law_.mu_s));
    const auto apart = trial_pressure < least;
    const V new_gap = select(apart, -trial_pressure / bulk_, V(0));
    pressure_ = select(apart, V(0), trial_pressure);
    const V trial_shear = shear_of(s);
    const V across_crack = law_.cohesion * max(1.0F - get(gap) * (1 / open_crack), V(0));
    shear_ = select(apart, min(trial_shear, across_crack), trial_shear);
    set(gap, select(apart, max(min(new_gap, V(widest_gap)), looseness(sums)), V(0)));
    if (law_.cam_clay) {
      return_cam_clay(opened - new_gap, critical_slope(s, trial_shear));
    } else {
      return_friction(old_shear);
    }
    set(flow, get(flow) + (trial_shear - shear_) / rigidity_);

    const V stored = get(volume_ratio) * get(volume_ratio) / law_.rho;
    const V kept = shear_ / max(trial_shear, V(1e-20F)) * stored;
    for (std::size_t i = 0; i < 6; ++i)
      set(stress + i, s[i] * kept - (i < 3 ? pressure_ * stored : V(0)));
    return bulk_modulus(pressure_);
  }

 private:
  [[nodiscard]] CHRONOFLEET_HD V get(std::size_t row) const { return state_.get(row); }
  CHRONOFLEET_HD void set(std::size_t row, const V& value) { state_.set(row, value); }

  CHRONOFLEET_HD static V shear_of(const V (&s)[6]) {
    return sqrt((s[0] * s[0] + s[1] * s[1] + s[2] * s[2]) * 0.5F + s[3] * s[3] + s[4] * s[4] +
                s[5] * s[5]);
  }

  [[nodiscard]] CHRONOFLEET_HD V bulk_modulus(const V& pressure) const {
    if (!law_.cam_clay) return V(law_.bulk_modulus);
    return clip(get(specific_volume) * pressure / law_.kappa, V(softest * law_.bulk_modulus),
                V(law_.bulk_modulus));
  }

  // The compression that would bring the grains into touch, with each other at their first density,
  // or with a solid.
  template <class Sums>
  [[nodiscard]] CHRONOFLEET_HD V looseness(const Sums& sums) const {
    const V x = sums(lopsided), y = sums(lopsided + 1), z = sums(lopsided + 2);
    const V packed = max(sums(density), V(1e-6F));
    const V filled = max(1.0F - emptiness * sqrt(x * x + y * y + z * z) / packed, V(0.3F));
    return min(1.0F - packed / filled, 1.0F - sums(touching));
  }

  // It falls from compression to extension with Lode's angle (Sheng, Sloan and Yu, 2000).
  [[nodiscard]] CHRONOFLEET_HD V critical_slope(const V (&s)[6], const V& shear) const {
    const V unit = 1.0F / max(shear, V(1e-10F));
    V n[6];
    for (std::size_t i = 0; i < 6; ++i) n[i] = s[i] * unit;
    const V determinant = n[0] * (n[1] * n[2] - n[4] * n[4]) + 2.0F * n[3] * n[4] * n[5] -
                          n[1] * n[5] * n[5] - n[2] * n[3] * n[3];
    const V lode = clip(determinant * 2.5980762F, V(-1), V(1));  // 3 sqrt(3) / 2.
    const float a = law_.extension4;
    return law_.critical_slope * sqrt(sqrt(2 * a / (1 + a + (1 - a) * lode)));
  }

  // `s` is the deviator.
  CHRONOFLEET_HD void deform(V (&s)[6], const V (&strain)[9], const V& expansion) const {
    // Twice the turn.
    const V xy = strain[1] - strain[3], yz = strain[5] - strain[7], xz = strain[2] - strain[6];
    const V turned[6]{xy * s[3] + xz * s[5],
                      yz * s[4] - xy * s[3],
                      -xz * s[5] - yz * s[4],
                      (xy * (s[1] - s[0]) + xz * s[4] + yz * s[5]) * 0.5F,
                      (yz * (s[2] - s[1]) - xy * s[5] - xz * s[3]) * 0.5F,
                      (xz * (s[2] - s[0]) + xy * s[4] - yz * s[3]) * 0.5F};
    for (std::size_t i = 0; i < 3; ++i)
      s[i] += turned[i] + 2.0F * rigidity_ * (strain[4 * i] - expansion * (1.0F / 3));
    s[3] += turned[3] + rigidity_ * (strain[1] + strain[3]);
    s[4] += turned[4] + rigidity_ * (strain[5] + strain[7]);
    s[5] += turned[5] + rigidity_ * (strain[2] + strain[6]);
  }

  CHRONOFLEET_HD void return_friction(const V& old_shear) {
    const V rate = abs(shear_ - old_shear) / (rigidity_ * seconds_);
    const V inertial = rate * law_.grain * sqrt(law_.rho / (max(pressure_, V(0)) + 1e-9F));
    const V mu = law_.mu_s + (law_.mu_2 - law_.mu_s) * inertial / (inertial + law_.i_0);
    shear_ = clip(fma(mu, pressure_, V(law_.cohesion)), V(0), shear_);
  }

  // Along the normal of the ellipse q^2 + M^2 p (p - pc) = 0, with pc held; and then pc hardens.
  // Stresses are in units of pc, or their powers would overflow.
  CHRONOFLEET_HD void return_cam_clay(const V& expansion, const V& slope) {
    constexpr float root3 = 1.7320508F;
    const V m2 = slope * slope;
    const V pc = get(hardness), unit = 1.0F / pc;
    const V p = pressure_ * unit, q = shear_ * root3 * unit;
    const V excess = fma(q, q, m2 * p * (p - 1.0F));
    const V along_p = m2 * (2.0F * p - 1.0F), along_q = 2.0F * q;
    const V drop_p = bulk_ * unit * along_p, drop_q = 3.0F * rigidity_ * unit * along_q;
    // With the multiplier scaled by -B, the equation is a x^2 - x + excess = 0.
    const V scale = 1.0F / max(drop_p * along_p + drop_q * along_q, V(1e-20F));
    const V step_p = drop_p * scale, step_q = drop_q * scale;
    const V a = m2 * step_p * step_p + step_q * step_q;
    const V x = min(2.0F * excess / (1.0F + sqrt(max(1.0F - 4.0F * a * excess, V(0)))), 0.5F / a);
    const auto yields = excess > V(0);
    const V amount = select(yields, x, V(0));

    const V volume = get(specific_volume);
    const V new_p = max(p - amount * step_p, V(0));
    const V wanted = 1.0F + amount * scale * along_p * volume / law_.lambda_less_kappa;
    // One step must not pass the trial stress, nor the critical state.
    const V through_trial = p + q * q / (m2 * max(p, V(1e-10F)));
    const V new_pc = clip(wanted, min(2.0F * new_p, V(1)), max(through_trial, V(1)));
    const V held = max(new_pc, V(1));
    const V final_p = min(new_p, held);
    const V on_surface = slope * sqrt(final_p * (held - final_p));
    pressure_ = select(yields, final_p * pc, pressure_);
    shear_ = select(yields, clip(q - amount * step_q, V(0), on_surface) * pc / root3, shear_);
    set(hardness, max(select(yields, new_pc * pc, pc), V(least_hardness)));
    set(specific_volume, max(fma(volume, expansion, volume), V(1)));
    set(volume_ratio,
        clip(fma(get(volume_ratio), expansion, get(volume_ratio)), V(0.5F), V(1.25F)));
  }

  State& state_;
  const Law& law_;
  float seconds_;
  V bulk_, rigidity_, pressure_, shear_;
};

}  // namespace chronofleet::detail::soil::physics
