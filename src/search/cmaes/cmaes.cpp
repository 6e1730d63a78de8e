#include "search/cmaes/cmaes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "numerics/gaussian_process.hpp"
#include "search/cmaes/cma_distribution.hpp"
#include "search/cmaes/tuning.hpp"
#include "search/notes.hpp"
#include "search/points.hpp"
#include "search/rank_key.hpp"

namespace chronofleet::detail {
namespace {

// The search from one start. Only notes change it, and never results: the order in which those
// came in is not in the History, so what was made of them is written down. In a note, "start" is
// the mean with which a run begins, and "generation" lists samples to learn from, the best first.
struct CmaRun {
  CmaDistribution distribution;
  std::size_t first;
  std::size_t population;
  /// Its samples that are in no generation yet.
  std::set<std::size_t> waiting{};
  /// The best of each generation.
  Numbers generation_bests{};
  /// The hyperparameters of the model that screens draws.
  Vector fit{};
};

class Cmaes final : public Searcher {
 public:
  explicit Cmaes(const SearchSetup& setup)
      : domain_(setup.domain),
        budget_(static_cast<std::size_t>(setup.budget)),
        // Smaller than is usual, since screening does part of the selecting.
        population_(4 + static_cast<std::size_t>(
                            2 * std::log(std::max<std::size_t>(domain_.dimensions(), 1)))) {}

  [[nodiscard]] std::size_t batch() const override {
    return std::max(population_, adaptive_batch(budget_));
  }

  std::optional<Proposal> ask(const History& history, Random& random) override {
    const auto& samples = history.samples();
    for (; notes_read_ < samples.size(); ++notes_read_) {
      apply_note(run_, samples[notes_read_].note, history, notes_read_);
      if (run_) run_->waiting.insert(notes_read_);
    }
    Table note = decide(history, random);
    std::optional<CmaRun> run = run_;
    apply_note(run, note, history, samples.size());

    std::vector<Point> draws;
    // Where near points are used up, the draws reach ever further.
    for (int tries = 0;
         draws.size() < cmaes_tuning.screened_draws && tries < (draws.empty() ? 300 : 50);
         ++tries) {
      Point point = run->distribution.draw(
          std::pow(cmaes_tuning.stretch_per_try, std::max(tries - 50, 0)), random);
      point = history.region().nearest(point);
      if (history.admits(point)) draws.push_back(std::move(point));
    }
    const auto point =
        draws.empty() ? draw_point(history, random) : prescreen(draws, *run, history, note);
    return point ? std::optional(Proposal{*point, std::move(note)}) : std::nullopt;
  }

 private:
  void apply_note(std::optional<CmaRun>& run, const Table& note, const History& history,
                  std::size_t number) const {
    if (note.find("start") != nullptr) {
      std::size_t population = run ? run->population : population_;
      if (run && !run->generation_bests.empty())
        population = std::min(2 * population, cmaes_tuning.max_population_growth * population_);
      run = CmaRun{{domain_, as_point(read_from_note(note, "start")), cmaes_tuning.initial_step},
                   run ? number : 0,
                   population};
    }
    if (!run) return;
    if (note.find("generation") != nullptr) {
      const Vector generation = read_from_note(note, "generation");
      std::vector<Point> points;
      for (const double member : generation) {
        points.push_back(history.samples().at(static_cast<std::size_t>(member)).point);
        run->waiting.erase(static_cast<std::size_t>(member));
      }
      run->distribution.update(points);
      run->generation_bests.push_back(static_cast<std::size_t>(generation(0)));
    }
    if (note.find("fit") != nullptr) run->fit = read_from_note(note, "fit");
  }

  [[nodiscard]] Table decide(const History& history, Random& random) const {
    const auto& samples = history.samples();
    const auto start_at = [](const Point& mean) {
      return Table{{"start", List(mean.begin(), mean.end())}};
    };
    if (!run_) {
      return start_at(samples.empty() ? Point(domain_.dimensions(), 0.5)
                                      : samples[std::ranges::min(rank_keys(history)).number].point);
    }
    Numbers finished;
    std::ranges::copy_if(run_->waiting, std::back_inserter(finished), [&](std::size_t number) {
      return samples[number].state != Sample::State::pending;
    });
    // With many workers, small generations would each be drawn from a distribution long outdated.
    if (finished.size() < std::max(run_->population, run_->waiting.size() / 3)) return {};
    const Numbers generation = best_first(rank_keys(history, finished));
    const bool lost = run_->generation_bests.empty() &&
                      samples[generation.front()].state == Sample::State::failed;
    if (lost || run_->distribution.degenerate() || stalled(history)) {
      Point mean(domain_.dimensions());
      std::ranges::generate(mean, [&random] { return 0.1 + 0.8 * random.uniform(); });
      return start_at(domain_.quantiles(std::move(mean)));
    }
    return {{"generation", List(generation.begin(), generation.end())}};
  }

  // True if the latest generations' winners agree to rounding, or do no better than those before.
  [[nodiscard]] bool stalled(const History& history) const {
    const std::size_t span = 10 + 30 * domain_.dimensions() / run_->population;
    if (run_->generation_bests.size() < span) return false;
    const std::span generation_bests(run_->generation_bests);
    auto both =
        rank_keys(history, generation_bests.last(std::min(2 * span, generation_bests.size())));
    const auto latest = std::span(both).last(span);
    const auto earlier = std::span(both).first(both.size() - span);
    std::ranges::sort(latest);
    std::ranges::sort(earlier);
    const auto key = [](const RankKey& s) { return std::pair(s.tier, s.shortfall); };
    const double range = latest.back().objective - latest.front().objective;
    if (key(latest.front()) == key(latest.back()) &&
        range <= cmaes_tuning.stall_tolerance * std::abs(latest.front().objective))
      return true;
    return earlier.size() == span && earlier.front() < latest.front() &&
           earlier[span / 2] < latest[span / 2];
  }

  // The draw with the least lower confidence bound, by a model of the latest ranks. Ranks keep the
  // search indifferent to the objective's scale, and speak for limits and failures too.
  [[nodiscard]] Point prescreen(const std::vector<Point>& draws, const CmaRun& run,
                                const History& history, Table& note) const {
    const auto& samples = history.samples();
    const std::size_t most =
        std::min<std::size_t>(20 + 8 * domain_.dimensions(), cmaes_tuning.max_model_size);
    Numbers latest;
    for (std::size_t number = samples.size(); number-- > run.first && latest.size() < most;) {
      if (samples[number].state != Sample::State::pending) latest.push_back(number);
    }
    if (latest.size() < run.population || draws.size() == 1) return draws.front();
    const auto whitened = [&run](std::vector<Point> points) {
      for (Point& point : points) point = run.distribution.whitened(point);
      return as_rows(points);
    };
    const GaussianProcess::Data data{
        whitened(history.points(best_first(rank_keys(history, latest)))),
        Eigen::ArrayXd::LinSpaced(std::ssize(latest), 0, 1).pow(cmaes_tuning.rank_power),
        categorical_axes(domain_)};
    const bool refit = note.find("generation") != nullptr;
    const GaussianProcess model(data, run.fit, refit ? cmaes_tuning.refit_evaluations : 1);
    if (refit) store_in_note(note, "fit", model.hyperparameters());

    const auto predictions = model.predict(whitened(draws));
    const auto lower_confidence_bound = [](const auto& prediction) {
      return prediction.mean - cmaes_tuning.confidence_deviations * prediction.deviation;
    };
    return draws[static_cast<std::size_t>(
        std::ranges::min_element(predictions, {}, lower_confidence_bound) - predictions.begin())];
  }

  const Domain& domain_;
  std::size_t budget_;
  std::size_t population_;
  std::size_t notes_read_ = 0;
  std::optional<CmaRun> run_;
};

}  // namespace

std::unique_ptr<Searcher> cmaes_search(const SearchSetup& setup) {
  return std::make_unique<Cmaes>(setup);
}

}  // namespace chronofleet::detail
