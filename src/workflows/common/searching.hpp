#pragma once

#include <functional>

#include "search/searcher.hpp"
#include "study/workflow.hpp"

namespace chronofleet::detail {

/// What the workflows that search have in common: the history, the searcher and starting points.
/// It takes each point for one trial; a workflow with more overrides what counts trials.
class SearchingWorkflow : public Workflow {
 public:
  [[nodiscard]] const Domain& domain() const final { return domain_; }
  [[nodiscard]] std::int64_t budget() const override { return budget_; }
  [[nodiscard]] std::size_t concurrency() const override;
  [[nodiscard]] std::size_t batch() const override;
  void check_can_ask() const override;

  void reuse(const Plan& source, std::vector<Row> rows, std::vector<Row>& chosen) final;
  std::optional<Candidate> ask(std::int64_t number) override;
  void started(const Config& config, const Table& note) override;
  void explain_failures() const override;
  [[nodiscard]] std::string why_done() const override;

 protected:
  /// `trials` is the budget, if the user gave one. Throws InputError.
  SearchingWorkflow(const Plan& plan, std::optional<std::int64_t> trials, const List& start,
                    std::int64_t trials_a_point = 1);

  /// One of the trials of a point with these parameters.
  [[nodiscard]] virtual Candidate as_member(Config config, std::size_t /*member*/) const {
    return {std::move(config)};
  }
  [[nodiscard]] std::int64_t reused_points() const { return plan_.reused / trials_a_point_; }
  /// The points that the searcher has, which leaves out those that are superseded.
  [[nodiscard]] std::int64_t search_budget() const { return search_budget_; }

  /// One of our own by name, "auto", or an outside searcher's. `also_valid` is for the error.
  void use_search(const std::string& name, std::vector<std::string> also_valid = {});
  void use_search(std::string name, std::unique_ptr<Searcher> searcher);
  [[nodiscard]] const std::string& search_name() const { return search_name_; }
  [[nodiscard]] std::uint64_t seed() const { return static_cast<std::uint64_t>(plan().study.seed); }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] History& history() { return history_; }
  [[nodiscard]] const History& history() const { return history_; }

  /// Call it at the end of `ended`.
  void tell_outside(const TrialRecord& trial) const;
  /// The trials that one may be compared with as it runs, without making the study irreproducible.
  [[nodiscard]] std::size_t comparable_below(std::size_t number) const;

  /// Adds a warning if a grid search has left points out, having tried so many.
  void warn_of_grid(std::size_t tried, List& warnings) const;

 private:
  [[nodiscard]] Config starting_point(const std::string& key, const Value& given) const;
  [[nodiscard]] std::optional<Candidate> propose(std::int64_t number);
  [[nodiscard]] std::optional<Candidate> ask_outside(std::int64_t number);
  /// The parameters of [parameters], if they are a point of the domain.
  [[nodiscard]] std::optional<Config> within_domain(const Config& params) const;
  [[nodiscard]] Config checked(const Config& proposed) const;

  const Plan& plan_;
  std::string key_;
  Domain domain_;
  History history_;
  std::int64_t trials_a_point_;
  std::int64_t budget_;
  std::int64_t search_budget_;
  std::size_t superseded_ = 0;
  std::vector<Config> starts_;
  std::string search_name_;
  std::unique_ptr<Searcher> searcher_;
  bool none_feasible_ = false;
  bool outside_has_none_ = false;
};

}  // namespace chronofleet::detail
