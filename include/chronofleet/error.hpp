#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace chronofleet {

/// Something that the user wrote or chose is wrong. The message gives the cause and a remedy.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}

  /// `key` is the option at fault, such as "parameters.fy". It leads the message.
  InputError(std::string key, const std::string& message)
      : std::runtime_error(key + ": " + message), key_(std::move(key)) {}

  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
};

/// A study could not be read or written: a full disk, say. What was stored before is intact.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A model throws this for parameters that make no sense. The trial is `rejected`, not `failed`.
class Reject : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace chronofleet
