// A study that is accepted can be run, killed, resumed, summarised, exported and reported. This
// takes the real loop, workflows and store, with a made-up model in place of the workers.

#include <chronofleet/text.hpp>
#include <cmath>
#include <sstream>

#include "core/json.hpp"
#include "study/loop.hpp"
#include "study/report/page.hpp"
#include "study/workflow_kind.hpp"
#include "study_input.hpp"

namespace chronofleet::detail::fuzz {
namespace {

// Gives y, z, and force against time. Some trials fail, and trials end out of order.
class MadeUpModel final : public Executor {
 public:
  [[nodiscard]] const ModelCard* card() const override { return &card_; }
  [[nodiscard]] std::size_t slots() const override { return 3; }
  [[nodiscard]] std::vector<Glimpse> running() const override { return {}; }
  void judge_reports(Judge judge) override { judge_ = std::move(judge); }
  void submit(Job job) override { jobs_.push_back(std::move(job)); }

  std::vector<Attempt> poll(double /*seconds*/) override {
    if (jobs_.empty()) return {};
    const auto job = jobs_.begin() + jobs_.back().seed % std::ssize(jobs_);
    const TrialRecord trial = simulate(*job);
    jobs_.erase(job);
    return {{trial}};
  }

 private:
  [[nodiscard]] TrialRecord simulate(const Job& job) const {
    TrialRecord trial{.number = job.number, .seed = job.seed};
    double y = 0;
    double z = 1;
    for (const auto& [name, value] : job.config) {
      if (!value.is_number()) continue;
      y += value.number();
      z = z / 2 + std::sin(value.number());
    }
    if (job.seed % 13 == 0 || !std::isfinite(y)) {
      trial.status = Status::failed;
      trial.error = "it diverged";
      return trial;
    }
    for (int step = 1; step <= 9; ++step) {
      trial.reports.push_back({static_cast<double>(step), {{"y", y}, {"z", z}}});
      if (job.judged && judge_(job.number, trial.reports.back()).value()) {
        trial.status = Status::pruned;
        return trial;
      }
    }
    trial.outputs = {{"y", y},
                     {"z", z},
                     {"time", std::vector{0.0, 1.0, 2.0}},
                     {"force", std::vector{1.0, y, z}}};
    return trial;
  }

  ModelCard card_;
  Judge judge_;
  std::vector<Job> jobs_;
};

// From the store alone, until `trials` have ended.
Result run_until(const std::filesystem::path& folder, std::int64_t trials) {
  const Plan plan = stored_plan(folder);
  StoreWriter writer(folder, {.budget = make_workflow(plan, {})->budget(), .workers = 3}, {});
  Ledger ledger(plan, make_workflow(plan, StoreReader(folder).runs()), StoreReader(folder));
  MadeUpModel model;
  Monitor monitor;
  // Retries end no trial, so the turns are counted too.
  monitor.interrupted = [&, turns = 0]() mutable {
    return ledger.tally.ended() >= trials || ++turns > 4 * trials;
  };
  std::string reason = "failures";
  try {
    ModelVersion version(StoreReader(folder), nullptr, folder);
    reason = run_loop(ledger, model, version, writer, monitor, {.folder = folder}).reason;
  } catch (const InputError&) {
    writer.flush();  // The study asks for what the model does not give.
  }
  const StoreReader store(folder);
  const Result result{folder, parse_json(to_json(ledger.summarise(store, reason, 1))).table()};
  (void)ledger.workflow->file_contents(store);
  std::ostringstream page;
  const auto workflow = [&ledger]() -> const Workflow& { return *ledger.workflow; };
  Figures figures = plan.kind().figures({plan, folder, result.summary, workflow});
  write_html(gather_page(plan, result, Folder(folder), std::move(figures)), REPORT_SOURCES, page);
  return result;
}

}  // namespace

void try_input(std::string_view bytes) {
  const std::optional<Plan> plan = plan_of(bytes);
  if (!plan) return;
  const std::filesystem::path folder = scratch() / "out";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  create_store(folder, to_meta(*plan, folder));
  for (const std::int64_t trials :
       {static_cast<std::int64_t>(bytes.size() % 8), std::int64_t{40}}) {
    const Result result = run_until(folder, trials);
    std::ostringstream text;
    text << describe(result) << next_step(result);
    result.write_csv(text);
    result.write_json(text);
  }
}

}  // namespace chronofleet::detail::fuzz
