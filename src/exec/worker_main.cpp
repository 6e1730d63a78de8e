#include "exec/models/native_model.hpp"

int main() {
  return chronofleet::detail::serve([](const auto& model, const auto& /*file_use*/) {
    return chronofleet::detail::load_native_model(model);
  });
}
