#pragma once

#include <chronofleet/named.hpp>
#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace chronofleet {

class Value;
using List = std::vector<Value>;
using Table = Named<Value>;

/// Anything that TOML or JSON can hold: a parameter's value, an option, or part of a summary.
/// An accessor throws std::invalid_argument if the value is of another kind.
class Value {
 public:
  Value() = default;
  Value(bool value) : data_(value) {}
  Value(std::integral auto value) : data_(static_cast<std::int64_t>(value)) {}
  Value(double value) : data_(value) {}
  Value(std::string value) : data_(std::move(value)) {}
  Value(const char* value) : data_(std::string(value)) {}
  Value(List value) : data_(std::move(value)) {}
  Value(Table value) : data_(std::move(value)) {}

  [[nodiscard]] bool is_null() const { return holds<std::monostate>(); }
  [[nodiscard]] bool is_boolean() const { return holds<bool>(); }
  [[nodiscard]] bool is_integer() const { return holds<std::int64_t>(); }
  /// True for integers too.
  [[nodiscard]] bool is_number() const { return holds<double>() || is_integer(); }
  [[nodiscard]] bool is_text() const { return holds<std::string>(); }
  [[nodiscard]] bool is_list() const { return holds<List>(); }
  [[nodiscard]] bool is_table() const { return holds<Table>(); }

  [[nodiscard]] bool boolean() const { return get<bool>("true or false"); }
  [[nodiscard]] std::int64_t integer() const { return get<std::int64_t>("a whole number"); }
  [[nodiscard]] double number() const {
    return is_integer() ? static_cast<double>(integer()) : get<double>("a number");
  }
  [[nodiscard]] const std::string& text() const { return get<std::string>("text"); }
  [[nodiscard]] const List& list() const { return get<List>("a list"); }
  [[nodiscard]] const Table& table() const { return get<Table>("a table"); }

  /// Numbers compare by value, so 2 equals 2.0.
  bool operator==(const Value& other) const {
    if (is_number() && other.is_number() && is_integer() != other.is_integer()) {
      return number() == other.number();
    }
    return data_ == other.data_;
  }

 private:
  template <class T>
  [[nodiscard]] bool holds() const {
    return std::holds_alternative<T>(data_);
  }
  template <class T>
  const T& get(const char* expected) const {
    if (const T* value = std::get_if<T>(&data_)) return *value;
    throw std::invalid_argument(std::string("the value is not ") + expected);
  }

  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Table> data_;
};

}  // namespace chronofleet
