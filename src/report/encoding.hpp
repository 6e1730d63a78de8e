#pragma once

// Text and bytes, made safe to stand in a page.

#include <chronofleet/value.hpp>
#include <iosfwd>
#include <string>
#include <string_view>

namespace chronofleet::detail {

/// As text in an element or an attribute. It is cut short at 100 kB.
[[nodiscard]] std::string escaped(std::string_view text);

/// With no "<", so that nothing in it can end the element that holds it.
[[nodiscard]] std::string inert_json(const Value& value);

void write_base64(std::string_view bytes, std::ostream& out);

[[nodiscard]] constexpr std::size_t base64_size(std::size_t bytes) { return (bytes + 2) / 3 * 4; }

}  // namespace chronofleet::detail
