// The study in seconds.toml, from C++.

#include <chronofleet/chronofleet.hpp>
#include <iostream>

int main() {
  namespace cf = chronofleet;
  cf::serve_if_worker();  // Workers are further copies of this program.

  const cf::Result result = cf::run({
      .model = cf::linked_model("pendulum"),
      .parameters = {{"length", cf::uniform(0.1, 3)}},
      .workflow = cf::EstimateOptions{.targets = {{"period", 2.0}}, .sigma = 0.001, .trials = 20},
  });
  std::cout << cf::describe(result);
}
