#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/domain.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// Uncertain parameters as a function of independent coordinates: a domain's axes, some perhaps
/// tied by a Gaussian copula, and then the columns of a table whose rows are equally likely.
class JointDistribution {
 public:
  /// `correlation` is the option under `key`. `domain` must outlive it. Throws InputError.
  JointDistribution(const Domain& domain, const std::string& key, const List& correlation,
                    std::vector<Config> rows);

  /// Parameters that depend on each other, and on no others.
  struct Group {
    std::vector<std::string> names{};
    std::vector<Index> coordinates{};
    /// The Cholesky factor of their correlations.
    Matrix factor = Matrix::Ones(1, 1);
  };
  /// The table's is the last.
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  [[nodiscard]] bool independent() const {
    return groups_.size() == cube_->dimensions() && rows_.empty();
  }
  /// A uniform axis for each coordinate, for designs.
  [[nodiscard]] const Domain& cube() const { return *cube_; }
  /// For each coordinate, true if the parameters move along it in jumps.
  [[nodiscard]] std::vector<bool> stepped() const;

  /// Uniform points of the cube follow the distribution.
  [[nodiscard]] Config at(const Point& probabilities) const;
  /// Likewise from one uniform number for each group.
  [[nodiscard]] Config at_groups(const Point& probabilities) const;
  /// Likewise from standard normal numbers.
  [[nodiscard]] Config at_scores(const Vector& scores) const;
  /// Its inverse. Empty for values that cannot occur, and if there is a table.
  [[nodiscard]] std::optional<Vector> scores_of(const Config& config) const;
  /// Each parameter's share in a function whose gradient by the scores is this: the squares of
  /// Der Kiureghian's (2005) γ, which add up to 1.
  [[nodiscard]] Named<double> importance(const Vector& gradient) const;

 private:
  void tie_axes(const std::string& key, const List& correlation);
  void index_rows();
  [[nodiscard]] Config config(Point point, Point row_probabilities) const;

  const Domain& domain_;
  std::vector<Group> groups_;
  // In the order of the leaves of a k-d tree, so that rows which are near in the cube are alike.
  std::vector<Config> rows_;
  std::optional<Domain> cube_;
};

}  // namespace chronofleet::detail
