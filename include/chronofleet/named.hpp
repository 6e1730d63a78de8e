#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace chronofleet {

/// A map from names to values that keeps the order in which they were added.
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
  Named(const Named& other) : entries_(other.entries_) { update_index(); }
  Named(Named&&) noexcept = default;
  Named& operator=(const Named& other) {
    if (this != &other) *this = Named(other);
    return *this;
  }
  Named& operator=(Named&&) noexcept = default;
  ~Named() = default;

  /// Null if there is no such name.
  [[nodiscard]] const T* find(std::string_view name) const {
    if (index_) {
      const auto found = index_->find(std::string(name));
      return found == index_->end() ? nullptr : &entries_[found->second].value;
    }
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
      update_index();
    }
  }
  void erase(std::string_view name) {
    if (!contains(name)) return;
    std::erase_if(entries_, [name](const Entry& entry) { return entry.name == name; });
    index_.reset();
    update_index();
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
  using Index = std::unordered_map<std::string, std::size_t>;

  // A few names are found sooner without one.
  void update_index() {
    if (entries_.size() <= 32) return;
    if (!index_) index_ = std::make_unique<Index>();
    for (std::size_t i = index_->size(); i < entries_.size(); ++i)
      index_->emplace(entries_[i].name, i);
  }

  std::vector<Entry> entries_;
  std::unique_ptr<Index> index_;
};

}  // namespace chronofleet
