#include "core/json.hpp"

#include <limits>
#include <nlohmann/json.hpp>

namespace chronofleet::detail {
namespace {

using Json = nlohmann::ordered_json;
constexpr std::size_t deepest = 64;

Json convert(const Value& value) {
  if (value.is_boolean()) return value.boolean();
  if (value.is_integer()) return value.integer();
  if (value.is_number()) return value.number();
  if (value.is_text()) return value.text();
  if (value.is_list()) {
    Json array = Json::array();
    for (const Value& item : value.list()) array.push_back(convert(item));
    return array;
  }
  if (value.is_table()) {
    Json object = Json::object();
    // Appended, since the names are known to differ.
    auto& entries = object.get_ref<Json::object_t&>();
    entries.reserve(value.table().size());
    for (const auto& [name, item] : value.table()) entries.emplace_back(name, convert(item));
    return object;
  }
  return nullptr;
}

// Builds a Value as the text is parsed. The library's ordered objects look through all their names
// for each new one.
class Builder final : public Json::json_sax_t {
 public:
  [[nodiscard]] Value take() { return std::move(open_.front().list.front()); }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override {
    return add(std::in_range<std::int64_t>(value) ? Value(value) : static_cast<double>(value));
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool key(string_t& name) override {
    open_.back().name = std::move(name);
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return add(close().table); }
  bool end_array() override { return add(close().list); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // Drops the library's "[json.exception...] " tag.
    const std::string message = error.what();
    throw std::invalid_argument(message.substr(message.find("] ") + 2));
  }

 private:
  struct Container {
    List list;
    Table table;
    /// In a table, that of the next value.
    std::optional<std::string> name;
  };

  bool open() {
    if (open_.size() > deepest) throw std::invalid_argument("the JSON is nested too deeply");
    open_.emplace_back();
    return true;
  }
  Container close() {
    Container closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }
  bool add(Value value) {
    if (Container& inner = open_.back(); inner.name) {
      inner.table.set(*inner.name, std::move(value));
    } else {
      inner.list.push_back(std::move(value));
    }
    return true;
  }

  std::vector<Container> open_{1};
};

std::optional<double> to_number(const Value& value) {
  if (value.is_number()) return value.number();
  if (value.is_boolean()) return value.boolean() ? 1 : 0;
  if (value.is_null()) return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

}  // namespace

std::string to_json(const Value& value, int indent) {
  return convert(value).dump(indent, ' ', false, Json::error_handler_t::replace);
}

Value parse_json(std::string_view text) {
  Builder builder;
  Json::sax_parse(text, &builder);
  return builder.take();
}

Value to_value(const Output& output) {
  if (const auto* number = std::get_if<double>(&output)) return *number;
  const auto& array = std::get<std::vector<double>>(output);
  return List(array.begin(), array.end());
}

Table to_table(const Outputs& outputs) {
  Table table;
  for (const auto& [name, output] : outputs) table.set(name, to_value(output));
  return table;
}

Table to_table(const Named<double>& numbers) {
  Table table;
  for (const auto& [name, number] : numbers) table.set(name, number);
  return table;
}

std::optional<Output> to_output(const Value& value) {
  if (!value.is_list()) return to_number(value);
  std::vector<double> array;
  array.reserve(value.list().size());
  for (const Value& item : value.list()) {
    const auto number = to_number(item);
    if (!number) return std::nullopt;
    array.push_back(*number);
  }
  return array;
}

}  // namespace chronofleet::detail
