#include "study/stragglers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/clock.hpp"
#include "core/secrets.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {
namespace {

std::string describe_output(std::string output) {
  Secrets().redact(output);
  output.erase(output.find_last_not_of(" \t\r\n") + 1);
  if (output.empty()) return "It has printed nothing.";
  return fmt::format("Its last output: {:.300}", output.substr(output.find_last_of("\r\n") + 1));
}

}  // namespace

void Stragglers::add(const TrialRecord& trial) {
  if (trial.status != Status::complete || trial.continued) return;
  seconds_ += trial.seconds;
  ++complete_;
}

std::vector<std::string> Stragglers::find(const Executor& executor) {
  if (steady_seconds() < next_look_) return {};
  next_look_ = steady_seconds() + 1;
  const double usual = complete_ > 0 ? seconds_ / complete_ : 0;
  const double limit = complete_ > 0
                           ? std::max(Constants::times_the_mean * usual, Constants::least_seconds)
                           : Constants::seconds_for_the_first;
  std::vector<std::string> messages;
  for (const auto& [number, seconds, output] : executor.running()) {
    if (seconds < limit || named_.size() == Constants::most_named || !named_.insert(number).second)
      continue;
    messages.push_back(
        fmt::format("Trial {} has run for {}, and {}. {}\n{}", number, duration(seconds),
                    complete_ > 0 ? fmt::format("the others took {} on average", duration(usual))
                                  : "none is complete yet",
                    describe_output(output),
                    timeout_ ? fmt::format("Its time limit is {}.", duration(*timeout_))
                             : "If it is stuck, stop the study and resume it with --timeout "
                               "SECONDS (timeout=...)."));
  }
  return messages;
}

}  // namespace chronofleet::detail
