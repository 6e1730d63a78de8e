#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace chronofleet::detail {

/// True for the name of a variable or a key that would hold a password or a token.
[[nodiscard]] bool is_secret_name(std::string_view name);

/// True if a text of the user's is, by the name that it has, a password or a token, or is an
/// address with a password. It is stricter than `is_secret_name`, since such a text is refused.
[[nodiscard]] bool is_typed_secret(std::string_view name, const std::string& text);

/// The environment's variables that look like secrets, now or as this process started.
class Secrets {
 public:
  struct Secret {
    std::string name;
    std::string value;
    /// It is no plain word, so a text that contains it has it from the variable.
    bool distinctive = false;
  };

  Secrets();

  /// The longest first.
  [[nodiscard]] const std::vector<Secret>& all() const { return secrets_; }
  /// Puts $NAME in place of each distinctive value.
  void redact(std::string& text) const;

 private:
  void consider(std::string_view assignment);

  std::vector<Secret> secrets_;
};

}  // namespace chronofleet::detail
