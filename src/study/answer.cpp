#include "study/answer.hpp"

#include <fstream>
#include <sstream>

#include "study/ledger.hpp"
#include "study/study_folder.hpp"

namespace chronofleet::detail {

std::string read_answer(const std::filesystem::path& dir) {
  const StoreReader store(dir);
  const Plan plan = stored_plan(store, std::filesystem::canonical(dir));
  const std::string name = answer_file(plan.study);
  if (name.empty()) return {};
  if (const std::ifstream file(dir / name); file && store.meta("summary"))
    return (std::ostringstream() << file.rdbuf()).str();
  return Ledger(plan, store).workflow->answer(store);
}

}  // namespace chronofleet::detail
