#pragma once

#include <map>

#include "numerics/mixture.hpp"
#include "search/least_squares/gauss_newton.hpp"

namespace chronofleet::detail {

/// Finds a posterior's peaks by least squares, before it is sampled. It goes in rounds that wait
/// for each other, so that the number of workers changes nothing.
class PeakSearch {
 public:
  /// `setup.budget` is the whole study's. `data` must outlive it, and its weights be such that the
  /// log-likelihood falls by half of the weighted sum of squares.
  PeakSearch(const SearchSetup& setup, const ResidualLayout& data);
  PeakSearch(const PeakSearch&) = delete;
  PeakSearch& operator=(const PeakSearch&) = delete;

  /// True of the notes of its own points.
  [[nodiscard]] static bool proposed(const Table& note) { return note.contains(key); }

  [[nodiscard]] bool between_rounds() const { return size() % round_size_ == 0 && running_ == 0; }
  /// True once it has had its share of the runs, or keeps finding the same peaks.
  [[nodiscard]] bool finished();
  /// Empty while a round is running.
  [[nodiscard]] std::optional<Proposal> ask();
  void started(const Point& point, const Table& note);
  /// When a point ends, and whenever its residuals change. A failure has none.
  void score(std::size_t index, double log_likelihood, std::vector<double> residuals);

  [[nodiscard]] std::size_t size() const { return history_.samples().size(); }
  [[nodiscard]] const std::vector<double>& log_likelihoods() const { return log_likelihoods_; }
  /// Laplace's approximation at each peak that matters. The shares add up to 1.
  [[nodiscard]] std::vector<Cluster> peaks();
  /// True if there are several, and one was reached only once (Good, 1953).
  [[nodiscard]] bool may_have_missed_one();

 private:
  static constexpr const char* key = "fit";

  struct Peak {
    Cluster shape;
    double log_mass;
    int descents = 1;
  };

  void learn();
  [[nodiscard]] std::vector<Peak> survey() const;
  [[nodiscard]] std::optional<Cluster> laplace_at(std::size_t number) const;

  const ResidualLayout& data_;
  std::uint64_t seed_;
  std::size_t round_size_;
  std::size_t budget_;
  History history_;
  // The data's residuals, and then one for each prior that has no bounds.
  ResidualLayout layout_;
  std::unique_ptr<Searcher> searcher_;
  std::vector<double> log_likelihoods_;
  // Those that the history has yet to be told.
  std::map<std::size_t, std::vector<double>> news_;
  std::size_t running_ = 0;
};

}  // namespace chronofleet::detail
