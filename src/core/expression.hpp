#pragma once

#include <chronofleet/value.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// A formula over named values, such as `kappa < lambda and soil != "clay"`. Not thread-safe.
class Expression {
 public:
  /// `key` names the option in errors. Throws InputError if the text cannot be parsed.
  Expression(const std::string& key, std::string text);
  Expression(Expression&&) noexcept;
  Expression& operator=(Expression&&) noexcept;
  ~Expression();

  [[nodiscard]] const std::string& text() const;
  /// The names that it reads.
  [[nodiscard]] const std::vector<std::string>& names() const;
  [[nodiscard]] bool has_comparison() const;

  /// A comparison gives 1 or 0. `values` must hold each of `names()`.
  [[nodiscard]] double evaluate(const Table& values) const;
  /// The same, with a number for each of `names()` in turn.
  [[nodiscard]] double evaluate_numbers(std::span<const double> numbers) const;

  /// How far a comparison is from holding: at most 0 exactly when it does.
  [[nodiscard]] double margin(const Table& values) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace chronofleet::detail
