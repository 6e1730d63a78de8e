#include "study/provenance.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <fstream>

#include "core/descriptor.hpp"
#include "core/secrets.hpp"
#include "exec/spawn.hpp"

namespace chronofleet::detail {
namespace {

// Empty unless the folder is in a git repository.
std::string commit_of(const std::filesystem::path& folder) {
  const Descriptor answer(memfd_create("git", MFD_CLOEXEC));
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  try {
    if (reap(spawn(
            {"git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", folder, "status",
             "--porcelain=v2", "--branch", "--untracked-files=no", "--ignore-submodules=dirty"},
            {.descriptors = {nothing.get(), answer.get(), nothing.get()}})) != 0)
      return {};
  } catch (const std::system_error&) {
    return {};  // There is no git.
  }
  std::ifstream lines(fmt::format("/proc/self/fd/{}", answer.get()));
  constexpr std::string_view heading = "# branch.oid ";
  std::string commit;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(heading) && !line.ends_with("(initial)"))
      commit = line.substr(heading.size());
    if (!line.starts_with('#') && !commit.empty()) return commit + " with uncommitted changes";
  }
  return commit;
}

}  // namespace

void note_provenance(Plan& plan, const ModelCard& card) {
  Table& known = plan.provenance;
  const std::filesystem::path& directory = plan.study.directory;
  for (const Table& facts : {card.origin, plan.study.model.origin}) {
    for (const auto& [name, fact] : facts) {
      std::string text = fact.text();
      Secrets().redact(text);
      if (name == "file" && text.starts_with((directory / "").string()))
        text = std::filesystem::path(text).lexically_relative(directory);
      known.set(name, std::move(text));
    }
  }
  const std::filesystem::path home =
      known.contains("file") ? (directory / known.at("file").text()).parent_path() : directory;
  std::string commit = commit_of(home);
  if (commit.empty() && home != directory) commit = commit_of(directory);
  List commits = known.contains("commits") ? known.at("commits").list() : List();
  if (commit.empty() || std::ranges::count(commits, Value(commit)) > 0) return;
  commits.emplace_back(commit);
  known.set("commits", std::move(commits));
}

std::string describe_model(const ModelSpec& model) {
  return model.command.empty() ? model.name : fmt::format("{}", fmt::join(model.command, " "));
}

Named<std::string> describe_provenance(const Plan& plan, const std::vector<Run>& runs) {
  Named<std::string> facts;
  const auto add = [&facts](const char* name, const Value* fact) {
    if (fact == nullptr) return;
    const std::string* earlier = facts.find(name);
    if (earlier == nullptr || !earlier->ends_with(fact->text()))
      facts.set(name, (earlier != nullptr ? *earlier + ", then " : "") + fact->text());
  };
  add("model file", plan.provenance.find("file"));
  if (const Value* commits = plan.provenance.find("commits")) {
    for (const Value& commit : commits->list()) add("commit", &commit);
  }
  add("Chrono", plan.provenance.find("chrono"));
  for (const Run& run : runs) {
    const Value version = run.version;
    add("chronofleet", &version);
  }
  return facts;
}

}  // namespace chronofleet::detail
