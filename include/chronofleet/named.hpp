#pragma once

#include <cstddef>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace chronofleet {

/// A small map from names to values that keeps the order in which they were added.
template <class T>
class Named {
 public:
  struct Entry {
    std::string name;
    T value;
  };

  Named() = default;
  Named(std::initializer_list<Entry> entries) {
    for (const Entry& entry : entries) set(entry.name, entry.value);
  }

  /// Null if there is no such name.
  [[nodiscard]] const T* find(std::string_view name) const {
    for (const Entry& entry : entries_) {
      if (entry.name == name) return &entry.value;
    }
    return nullptr;
  }
  [[nodiscard]] T* find(std::string_view name) {
    return const_cast<T*>(std::as_const(*this).find(name));
  }
  [[nodiscard]] bool contains(std::string_view name) const { return find(name) != nullptr; }

  /// Throws std::out_of_range, with the name, if there is none.
  [[nodiscard]] const T& at(std::string_view name) const {
    if (const T* value = find(name)) return *value;
    throw std::out_of_range("there is no value named '" + std::string(name) + "'");
  }

  /// Replaces the value in place, or adds it at the end.
  void set(std::string_view name, T value) {
    if (T* existing = find(name)) {
      *existing = std::move(value);
    } else {
      entries_.push_back({std::string(name), std::move(value)});
    }
  }
  void erase(std::string_view name) {
    std::erase_if(entries_, [name](const Entry& entry) { return entry.name == name; });
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names;
    names.reserve(entries_.size());
    for (const Entry& entry : entries_) names.push_back(entry.name);
    return names;
  }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

  /// The same names with the same values, in any order.
  bool operator==(const Named& other) const {
    for (const Entry& entry : entries_) {
      const T* theirs = other.find(entry.name);
      if (theirs == nullptr || !(*theirs == entry.value)) return false;
    }
    return size() == other.size();
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace chronofleet
