#pragma once

#include "analysis/reliability/failure_estimate.hpp"
#include "numerics/joint_distribution.hpp"
#include "workflows/common/cases.hpp"

namespace chronofleet::detail {

/// A study's uncertain parameters: their distributions, its `correlation`, and its `draws`.
class UncertainInputs {
 public:
  /// Throws InputError.
  UncertainInputs(const Plan& plan, const Space& space, const std::vector<std::string>& constraints,
                  const List& correlation);
  UncertainInputs(const UncertainInputs&) = delete;
  UncertainInputs& operator=(const UncertainInputs&) = delete;

  /// Without the drawn parameters, which its constraints may read.
  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const JointDistribution& joint() const { return joint_; }
  [[nodiscard]] const std::vector<std::string>& drawn() const { return draws_.names; }
  /// How many independent draws a posterior's rows are worth. 0 if the draws are no posterior's.
  [[nodiscard]] double effective_rows() const { return effective_rows_; }
  /// The same for points that have the same row of the draws.
  [[nodiscard]] std::uint64_t row_of(const Config& config) const;
  /// True if the draws are of a calibration that had not converged.
  [[nodiscard]] bool unconverged() const { return unconverged_; }
  /// Set if the draws are a posterior's. This must outlive it.
  [[nodiscard]] std::optional<SampledRows> sampled_rows() const;
  /// `config`, with a typical row of the draws.
  [[nodiscard]] Config with_draw(Config config) const;
  /// True if an earlier study's parameters have the distribution of this plan's.
  [[nodiscard]] bool is_that_of(const Plan& plan, const Plan& earlier) const;
  void warn(List& warnings) const;

 private:
  Cases draws_;
  Domain domain_;
  JointDistribution joint_;
  bool unconverged_;
  double effective_rows_ = 0;
};

/// For `WorkflowKind::prepare`. If `draws` names a calibration, makes its posterior the plan's
/// sheet. Throws InputError.
void read_posterior(Plan& plan);

}  // namespace chronofleet::detail
