#include "analysis/surrogates/training.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/random.hpp"

namespace chronofleet::detail {
namespace {

std::string trained(SurrogateKind kind, std::size_t threads) {
  std::vector<Example> examples;
  Random random(1, 0);
  for (std::int64_t number = 0; number < 12; ++number) {
    const double x = random.uniform();
    examples.push_back({number,
                        number,
                        {{"x", x}},
                        {{"sine", std::sin(x)}, {"square", x * x}, {"log", std::log1p(x)}}});
  }
  std::vector<std::string> warnings;
  return train_surrogate(SurrogateInputs({{"x", uniform(0, 1)}}, {}, {}, examples), examples,
                         {.fit = {.kind = kind, .quick = true}, .threads = threads}, warnings)
      .surrogate.text();
}

TEST(TrainingThreads, GiveTheSurrogateOfOne) {
  for (const auto kind : {SurrogateKind::gp, SurrogateKind::pce, SurrogateKind::nn}) {
    const std::string serial = trained(kind, 1);
    EXPECT_NE(serial.find("square"), std::string::npos);
    EXPECT_EQ(trained(kind, 3), serial);
  }
}

}  // namespace
}  // namespace chronofleet::detail
