#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace chronofleet::detail {

/// XXH3. It tells accidents apart, not forgeries.
[[nodiscard]] std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

[[nodiscard]] std::string to_hex(std::uint64_t hash);

}  // namespace chronofleet::detail
