#pragma once

// How far an average over a random or quasi-random design may be from the truth, at 95%.

#include <cstddef>
#include <cstdint>
#include <vector>

namespace chronofleet::detail {

/// A design is this many independent ones, interleaved: point i is in replicate i % 8. Stored
/// studies depend on it.
inline constexpr std::size_t uq_replicates = 8;

/// One point's part in the error of an estimate.
struct ErrorTerm {
  double value = 0;
  /// The points of a group were run at the same levels of fidelity.
  std::uint64_t group = 0;
  std::size_t replicate = 0;
};

/// The interval is from `estimate - below` to `estimate + above`.
struct HalfWidths {
  double below = 0;
  double above = 0;
  /// What the replicates show of the design: its error over that of independent points, up to 1.
  double shrinkage = 1;

  [[nodiscard]] double half() const { return (below + above) / 2; }
};

/// An interval of our own, for an error that is the sum of the terms: Student's, shifted for
/// skewness, and narrowed as far as the replicates of a quasi-random design justify. They rest on
/// `count` runs, from which `fitted` constants were found. Infinite if there are no more runs than
/// that. With `long_tails`, each side has a TailAllowance.
[[nodiscard]] HalfWidths half_widths_of(std::vector<ErrorTerm> terms, std::size_t count,
                                        std::size_t fitted, bool replicated,
                                        bool long_tails = true);

/// Clopper and Pearson's (1934) interval for the probability of an event, about `hits / count`.
[[nodiscard]] HalfWidths clopper_pearson(std::size_t hits, std::size_t count);

/// The rank, from 1, of the independent value that lies below a quantile with a chance of at least
/// 97.5%. It is 0 if not even the least does.
[[nodiscard]] std::size_t rank_below_quantile(double probability, std::size_t count);

}  // namespace chronofleet::detail
