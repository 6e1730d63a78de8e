#include "exec/installation.hpp"

#include <chronofleet/error.hpp>
#include <cstdlib>
#include <fstream>

namespace chronofleet::detail {
namespace {

std::string& host_interpreter() {
  static std::string interpreter;
  return interpreter;
}

}  // namespace

std::string python_interpreter() {
  if (!std::filesystem::exists(helper_file("worker.py"))) {
    throw InputError("model", "this chronofleet was built without Python. Install it with pip.");
  }
  if (!host_interpreter().empty()) return host_interpreter();
  if (const char* chosen = std::getenv("CHRONOFLEET_PYTHON")) return chosen;
  std::string built_for;
  std::getline(std::ifstream(helper_file("python.txt")), built_for);
  return std::filesystem::exists(built_for) ? built_for : "python3";
}

void running_in_python(std::string interpreter) { host_interpreter() = std::move(interpreter); }

}  // namespace chronofleet::detail
