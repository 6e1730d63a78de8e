#pragma once

#include <chronofleet/value.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// One comparison within a formula. Its numbers are those of the formula's `names()`.
struct Relation {
  /// Of the difference to 0.
  enum class Kind : std::uint8_t { below, at_most, equal, unequal };

  Kind kind;
  std::function<double(std::span<const double> numbers)> difference;

  /// Sides that differ only by rounding are equal, so that 0.1 + 0.2 == 0.3.
  [[nodiscard]] bool holds(std::vector<double> numbers) const;
};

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

  /// A number for each of `names()`.
  [[nodiscard]] std::vector<double> numbers(const Table& values) const;
  /// The formula is true if all the relations in one of these lists are.
  [[nodiscard]] const std::vector<std::vector<Relation>>& alternatives() const;
  /// By its relations, which allow for rounding.
  [[nodiscard]] bool holds(const Table& values) const;
  /// How far a comparison is from holding: at most 0 exactly when it does.
  [[nodiscard]] double margin(const Table& values) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace chronofleet::detail
