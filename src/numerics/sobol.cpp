#include "numerics/sobol.hpp"

#include <fmt/format.h>

#include <boost/random/sobol.hpp>
#include <chronofleet/error.hpp>

#include "core/random.hpp"

namespace chronofleet::detail {
namespace {

// Flips each bit by a hash of the bits above it. Below the 32nd, all bits are random.
double scramble(std::uint32_t bits, std::uint64_t key) {
  const std::uint64_t marked = std::uint64_t{1} << 32U | bits;
  std::uint64_t scrambled = bits;
  for (unsigned bit = 0; bit < 32; ++bit)
    scrambled ^= (mix(key + (marked >> (bit + 1))) & 1U) << bit;
  return (static_cast<double>(scrambled << 20U | mix(key + marked) >> 44U) + 0.5) * 0x1p-52;
}

}  // namespace

struct Sobol::Engine : boost::random::sobol_engine<std::uint32_t, 32> {
  using sobol_engine::sobol_engine;
};

Sobol::Sobol(std::size_t dimensions, std::uint64_t seed) : dimensions_(dimensions), seed_(seed) {
  constexpr std::size_t most = boost::random::default_sobol_table::max_dimension;
  if (dimensions > most) {
    throw InputError(
        "parameters",
        fmt::format("those that vary need {} dimensions, and a Sobol sequence has {}. Fix some.",
                    dimensions, most));
  }
  engine_ = std::make_unique<Engine>(std::max<std::size_t>(dimensions, 1));
}

Sobol::Sobol(Sobol&&) noexcept = default;
Sobol::~Sobol() = default;

std::vector<double> Sobol::point(std::int64_t index) {
  // Boost leaves out the first point, which is zero; the balance needs it.
  if (index > 0) engine_->seed(static_cast<std::uint32_t>(index - 1));
  Random keys(seed_, -1);
  std::vector<double> point(dimensions_);
  for (double& x : point) x = scramble(index > 0 ? (*engine_)() : 0, keys.bits());
  return point;
}

}  // namespace chronofleet::detail
