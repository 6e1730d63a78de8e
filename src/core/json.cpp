#include "core/json.hpp"

#include <limits>
#include <nlohmann/json.hpp>

namespace chronofleet::detail {
namespace {

using Json = nlohmann::ordered_json;
constexpr int deepest = 64;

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
    for (const auto& [name, item] : value.table()) object[name] = convert(item);
    return object;
  }
  return nullptr;
}

Value convert(const Json& json, int depth) {
  if (depth > deepest) throw std::invalid_argument("the JSON is nested too deeply");
  if (json.is_boolean()) return json.get<bool>();
  const bool too_large =
      json.is_number_unsigned() && !std::in_range<std::int64_t>(json.get<std::uint64_t>());
  if (json.is_number_integer() && !too_large) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) {
    List list;
    list.reserve(json.size());
    for (const Json& item : json) list.push_back(convert(item, depth + 1));
    return list;
  }
  if (json.is_object()) {
    Table table;
    for (const auto& [name, item] : json.items()) table.set(name, convert(item, depth + 1));
    return table;
  }
  return {};
}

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
  try {
    return convert(Json::parse(text), 0);
  } catch (const Json::exception& error) {
    // Drops the library's "[json.exception...] " tag.
    const std::string message = error.what();
    throw std::invalid_argument(message.substr(message.find("] ") + 2));
  }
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
