// serial_loop TRIALS ROUNDS: calls the model in a plain loop, stores nothing, and prints the
// seconds.

#include <chrono>
#include <chronofleet/model.hpp>
#include <iostream>

namespace {

class Unused final : public chronofleet::Trial {
 public:
  [[nodiscard]] std::int64_t number() const override { return 0; }
  [[nodiscard]] std::uint32_t seed() const override { return 0; }
  const std::filesystem::path& dir() override { throw std::logic_error("no files here"); }
  const std::filesystem::path& checkpoint_dir() override { return dir(); }
  void report(double /*step*/, const chronofleet::Named<double>& /*metrics*/) override {}
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const auto model = chronofleet::detail::registry_of<chronofleet::Model>().at("work")();
  const chronofleet::Config config{{"x", 0.5}, {"rounds", std::stoll(argv[2])}};
  Unused trial;
  const auto start = std::chrono::steady_clock::now();
  for (auto left = std::stoll(argv[1]); left > 0; --left) model->simulate(config, trial);
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
            << '\n';
}
