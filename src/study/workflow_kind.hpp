#pragma once

#include <functional>
#include <memory>

#include "report/figures.hpp"
#include "study/workflow.hpp"

namespace chronofleet::detail {

/// What a study found. The exit status, the text and the page are made from it.
struct Answer {
  bool usable = false;
  /// The best trial, or those of a front.
  std::vector<std::int64_t> winners{};
  /// In plain words. Unless it is empty, it starts with a blank line and ends with a line break.
  std::string text{};
};

/// A figure of an answer, as it is compared with another study's.
struct Quantity {
  Value value{};
  /// [low, high] at 95%, or null if no error is known.
  Value interval{};
};

/// Which of the page's general parts suit a study.
struct PageStyle {
  /// The best so far, over time, with this note.
  bool progress = false;
  std::string progress_note{};
  /// For an objective that has no formula.
  std::string objective_title = "objective";
  /// A point is a group of trials.
  bool grouped = false;
  bool marks_winners = true;
  /// The array outputs of a few trials.
  bool histories = true;
  bool histograms = false;
  /// Each output's lowest and highest value, in place of an answer.
  bool ranges = false;
  /// Adds what the study's formulas make of a complete trial: "limits", and several objectives.
  std::function<void(const TrialRecord&, Table& own, Table& objectives)> derive{};
  bool derive_reads_arrays = false;
};

/// What figures are drawn from.
struct Findings {
  const Plan& plan;
  const std::filesystem::path& folder;
  const Table& summary;
  /// One that has been told of every trial, which may take a pass over the store.
  std::function<const Workflow&()> workflow;
};

/// All that the engine knows of a workflow, apart from its options.
class WorkflowKind {
 public:
  virtual ~WorkflowKind() = default;

  /// Reads what the options name outside the study, other than data files. Throws InputError.
  virtual void prepare(Plan& /*plan*/) const {}
  /// `runs` are the study's runs so far; `plan` must outlive the workflow. Throws InputError.
  [[nodiscard]] virtual std::unique_ptr<Workflow> make(const Plan& plan,
                                                       const std::vector<Run>& runs) const = 0;
  /// Fills in what `asked` leaves open with what `pin_defaults` chose for a `stored` study of this
  /// kind, so that it holds for another budget.
  virtual void keep_choices(Study& /*asked*/, const Study& /*stored*/) const {}
  /// True if its trials crowd where earlier ones led, and so are no fair sample of the space.
  [[nodiscard]] virtual bool crowds(const Study& /*study*/) const { return false; }

  /// True if each of its trials is a draw from the parameters' distributions.
  [[nodiscard]] virtual bool samples_inputs(const Study& /*study*/) const { return false; }
  /// For `analyze`: makes it the study whose options `question` can replace. False if its runs
  /// cannot answer that.
  [[nodiscard]] virtual bool accepts(Study& /*study*/, const Table& /*question*/) const {
    return false;
  }

  /// `study` is null if its folder has gone.
  [[nodiscard]] virtual Answer answer(const Table& summary, const Study* study) const = 0;
  [[nodiscard]] virtual Named<Quantity> quantities(const Table& /*summary*/) const { return {}; }
  /// The file for an answer that is too large for the summary. Empty if there is none.
  [[nodiscard]] virtual std::string answer_file() const { return {}; }
  [[nodiscard]] virtual PageStyle style(const Plan& /*plan*/) const { return {}; }
  [[nodiscard]] virtual Figures figures(const Findings& /*findings*/) const { return {}; }
};

/// Each workflow's folder defines this for its own options.
template <class Options>
[[nodiscard]] const WorkflowKind& kind_for();

}  // namespace chronofleet::detail
