#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "store/schema.hpp"

namespace chronofleet::detail {

/// The trials of a report, by column. It stays within a size by keeping a random sample of them.
class TrialTable {
 public:
  /// Trials at these points, and the first that fail, are the last to be left out.
  explicit TrialTable(std::set<std::int64_t> points) : pinned_points_(std::move(points)) {}

  /// False if `add` would leave this trial out.
  [[nodiscard]] bool wants(const TrialRecord& trial) const;
  /// In order. `derived` holds further columns, by role and then by name.
  void add(const Row& row, const Named<Table>& derived);

  struct Packed {
    /// "rows", and "columns": each one's "role", "name", "type", "offset" and "texts".
    Table layout;
    /// Each column's numbers, little-endian.
    std::string bytes;
  };
  /// About what the texts take in the layout's JSON.
  [[nodiscard]] std::size_t text_bytes() const;
  /// `most_bytes` is for the numbers.
  [[nodiscard]] Packed pack(std::size_t most_bytes);

 private:
  struct Column {
    std::string role;
    std::string name;
    /// NaN where a trial has none. If there are `texts`, positions among those.
    std::vector<double> cells{};
    std::vector<std::string> texts{};
    std::unordered_map<std::string, double> places{};
    std::size_t text_bytes = 0;
  };

  double place_of(Column& column, std::string text);
  [[nodiscard]] bool pins(const TrialRecord& trial) const;

  void set(const std::string& role, const std::string& name, const Value& value);
  /// Keeps about this share of the rows. False if none went.
  bool thin(double share);
  [[nodiscard]] Packed pack_all(bool exact) const;

  std::set<std::int64_t> pinned_points_;
  std::vector<std::int64_t> numbers_;
  /// A row stays while its lot is below `share_kept_`.
  std::vector<double> lots_;
  std::vector<Column> columns_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::unordered_map<std::string, std::size_t> columns_by_role_;
  std::size_t next_column_ = 0;
  bool columns_left_out_ = false;
  std::size_t failures_ = 0;
  std::size_t pinned_ = 0;
  std::size_t model_text_bytes_ = 0;
  double share_kept_ = 1;
};

}  // namespace chronofleet::detail
