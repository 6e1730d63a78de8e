#pragma once

#include <chronofleet/value.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace chronofleet::detail {

/// A name within braces: one pair in a command, and two in a template.
struct Placeholder {
  std::string name;
  /// Of its first brace.
  std::size_t offset = 0;
};

/// Those that chronofleet fills in itself.
[[nodiscard]] const std::vector<std::string>& own_placeholders();

/// Replaces each placeholder that `is_known` with its `text_for`, in one pass, so that what is put
/// in is never searched. One within twice the `braces` loses half of them. All else stays as it is.
[[nodiscard]] std::string fill_in(std::string_view text, std::size_t braces,
                                  const std::function<bool(const Placeholder&)>& is_known,
                                  const std::function<std::string(const Placeholder&)>& text_for);

/// Text as it is, and anything else as JSON.
[[nodiscard]] std::string spelling_of(const Value& value);

/// Throws InputError if a whole argument is a near miss of one of our own, and names no parameter.
void check_placeholders(const std::vector<std::string>& command,
                        const std::vector<std::string>& parameters);

}  // namespace chronofleet::detail
