// In place of libFuzzer: tries each file in a folder, so that any build tests the corpus.

#include <iostream>
#include <set>
#include <sstream>

#include "harness.hpp"

int main(int count, char** arguments) {
  namespace fs = std::filesystem;
  if (count != 2) return 2;
  const std::set<fs::path> files(fs::directory_iterator(arguments[1]), {});
  for (const fs::path& file : files) {
    std::cerr << file << '\n';
    std::ostringstream bytes;
    bytes << std::ifstream(file, std::ios::binary).rdbuf();
    chronofleet::detail::fuzz::try_input(bytes.view());
  }
  return files.empty() ? 1 : 0;
}
