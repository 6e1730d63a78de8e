#pragma once

#include <chronofleet/record.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics/row_error.hpp"

namespace chronofleet::detail {

struct Chance {
  /// Among the complete runs.
  double value = 0;
  /// If every failed run would have missed the limit, and if every one would have met it.
  double least = 0;
  double most = 0;
  /// A 95% interval that holds either way.
  double low = 0;
  double high = 0;
};

/// The numbers that the ended trials of `uq` gave. Where a function takes `end`, it reads only the
/// trials with lower numbers.
class UqSample {
 public:
  static constexpr std::size_t all = std::numeric_limits<std::size_t>::max();

  struct Entry {
    std::size_t level = 0;
    std::size_t point = 0;
    Status status = Status::complete;
    std::uint64_t row = 0;
  };

  /// `effective_rows` are those of a calibration's draws, or 0 with none.
  UqSample(std::size_t levels, std::size_t limits, bool replicated, double effective_rows)
      : levels_(levels),
        margins_(limits),
        replicated_(replicated),
        effective_rows_(effective_rows) {}

  /// A complete trial has a margin for each limit. `row` tells its draw from others.
  void add(const TrialRecord& trial, std::size_t level, std::uint64_t row,
           const std::vector<double>& margins);

  [[nodiscard]] std::size_t levels() const { return levels_; }
  [[nodiscard]] std::size_t limits() const { return margins_.size(); }
  [[nodiscard]] bool replicated() const { return replicated_; }
  /// By trial number. Empty for one that has not ended.
  [[nodiscard]] const std::vector<std::optional<Entry>>& entries() const { return entries_; }
  /// The first trial that has not ended.
  [[nodiscard]] std::size_t first_open() const { return first_open_; }
  /// Of the single numbers, in the model's order.
  [[nodiscard]] std::vector<std::string> outputs() const;

  [[nodiscard]] ControlVariateEstimator scatter(const std::string& output) const;
  [[nodiscard]] RowError row_error(const std::string& output) const;
  /// Of meeting one limit, or with `all` every one. Empty without a complete run at the highest
  /// level. `shift` is added to every margin.
  [[nodiscard]] std::optional<Chance> chance(std::size_t limit, double shift = 0) const;
  /// The same, with the error of a calibration's rows.
  [[nodiscard]] std::optional<Chance> chance_with_rows(std::size_t limit) const;
  /// By trial number. NaN, or too short, where a trial gave none.
  [[nodiscard]] const std::vector<double>& margins(std::size_t limit) const {
    return margins_.at(limit);
  }
  /// For each level but the highest, the share of the sampling variance that it leaves: the
  /// average over these outputs.
  [[nodiscard]] std::vector<double> unexplained(const std::vector<std::string>& outputs,
                                                std::size_t end) const;

 private:
  // By trial number. NaN, or too short, where a trial gave no value.
  using Series = std::vector<double>;
  struct Column {
    Series values{};
    // The lowest trial that has it, and its place there: an order that no timing changes.
    std::pair<std::size_t, std::size_t> rank{all, 0};
  };

  [[nodiscard]] Series worst_margins() const;
  [[nodiscard]] RowError row_error(const Series& series) const;
  // A run that failed at the highest level gives `failed`.
  [[nodiscard]] std::vector<LevelValues> by_level(const Series& series, double failed,
                                                  std::size_t end) const;

  std::size_t levels_;
  std::vector<Series> margins_;
  bool replicated_;
  double effective_rows_;
  std::vector<std::optional<Entry>> entries_;
  std::size_t first_open_ = 0;
  Named<Column> columns_;
};

}  // namespace chronofleet::detail
