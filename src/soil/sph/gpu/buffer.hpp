#pragma once

#include <algorithm>
#include <atomic>
#include <chronofleet/error.hpp>
#include <cstdlib>
#include <list>
#include <span>
#include <utility>
#include <vector>

#include "soil/sph/gpu/runtime.hpp"

namespace chronofleet::detail::soil::gpu {

/// Counts one soil's memory on the device, and keeps this process to its share of the card.
class Account {
 public:
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t most_bytes() const { return most_bytes_; }

  [[nodiscard]] static double spare_bytes() {
    // What CUDA itself takes for a process, about.
    constexpr double context_bytes = 5e8;
    const char* given = std::getenv("CHRONOFLEET_GPU_SHARE");
    const double share = given != nullptr && *given != 0 ? std::strtod(given, nullptr) : 1;
    const DeviceMemory memory = device_memory();
    const double ours = share * static_cast<double>(memory.total) - context_bytes;
    return std::min(static_cast<double>(memory.free), ours - static_cast<double>(in_process));
  }

  /// Throws InputError if there is no room.
  [[nodiscard]] void* allocate(std::size_t bytes) {
    void* memory = static_cast<double>(bytes) <= spare_bytes() ? device_allocate(bytes) : nullptr;
    if (memory == nullptr) {
      wait_for_device();
      throw InputError(
          "there is no room on the GPU for the soil. Raise gpus or spacing, or lower reach.");
    }
    in_process += bytes;
    most_bytes_ = std::max(most_bytes_, bytes_ += bytes);
    return memory;
  }
  void free(void* memory, std::size_t bytes) {
    device_free(memory);
    in_process -= bytes;
    bytes_ -= bytes;
  }

 private:
  static inline std::atomic<std::size_t> in_process = 0;
  std::size_t bytes_ = 0, most_bytes_ = 0;
};

/// An array on the device. Unlike thrust::device_vector, it neither clears nor copies as it grows,
/// and it grows by little. `account` must outlive it.
template <class T>
class Buffer {
 public:
  explicit Buffer(Account& account) : account_(account) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  [[nodiscard]] T* data() const { return items_; }

  /// What it held may be lost.
  T* fit(std::size_t count) {
    if (count <= capacity_) return items_;
    release();
    const std::size_t capacity = count + count / 16;
    items_ = static_cast<T*>(account_.allocate(capacity * sizeof(T)));
    capacity_ = capacity;
    return items_;
  }
  T* assign(const std::vector<T>& items) {
    if (!items.empty()) copy_bytes(fit(items.size()), items.data(), items.size() * sizeof(T));
    return items_;
  }
  /// Keeps the first `kept`, and puts `items` after them.
  void append(std::size_t kept, const std::vector<T>& items) {
    if (kept + items.size() > capacity_) {
      Buffer larger(account_);
      larger.fit(kept + items.size());
      if (kept > 0) copy_bytes(larger.items_, items_, kept * sizeof(T));
      wait_for_device();
      std::swap(items_, larger.items_);
      std::swap(capacity_, larger.capacity_);
    }
    copy_bytes(items_ + kept, items.data(), items.size() * sizeof(T));
  }
  /// Once all that was launched has ended.
  [[nodiscard]] std::vector<T> fetch(std::size_t count, std::size_t first = 0) const {
    std::vector<T> items(count);
    if (count > 0) copy_bytes(items.data(), items_ + first, count * sizeof(T));
    wait_for_device();
    return items;
  }

 private:
  void release() {
    if (items_ != nullptr) account_.free(std::exchange(items_, nullptr), capacity_ * sizeof(T));
    capacity_ = 0;
  }

  Account& account_;
  T* items_ = nullptr;
  std::size_t capacity_ = 0;
};

/// Thrust's working memory. It is kept, since CUDA stops the whole card to allocate or free.
class Scratch {
 public:
  using value_type = char;

  explicit Scratch(Account& account) : account_(account) {}

  char* allocate(std::ptrdiff_t bytes) {
    auto block = std::find_if(blocks_.begin(), blocks_.end(), [](Block& b) { return !b.lent; });
    if (block == blocks_.end()) block = blocks_.emplace(block, account_);
    char* memory = block->bytes.fit(static_cast<std::size_t>(bytes) + 1);
    block->lent = true;
    return memory;
  }
  void deallocate(const char* memory, std::size_t /*bytes*/) {
    for (Block& block : blocks_) block.lent = block.lent && block.bytes.data() != memory;
  }

 private:
  struct Block {
    explicit Block(Account& account) : bytes(account) {}

    Buffer<char> bytes;
    bool lent = false;
  };

  Account& account_;
  std::list<Block> blocks_;
};

}  // namespace chronofleet::detail::soil::gpu
