#include "search/least_squares/gauss_newton.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "numerics/linear.hpp"
#include "numerics/quantile.hpp"
#include "search/initial_design.hpp"
#include "search/least_squares/descent.hpp"
#include "search/least_squares/jumps.hpp"
#include "search/least_squares/tuning.hpp"
#include "search/rank_key.hpp"

namespace chronofleet::detail {
namespace {

// Shares the workers among descents and the space-filling samples that they start from.
// In a note, "descent" is the number of the sample at which the trial's descent began, and "ended"
// lists the descents that were found to be over when it was proposed. Notes are stored, so a change
// to their meaning needs new keys: a sample without "descent" is taken as a space-filling one.
class GaussNewton final : public Searcher {
 public:
  GaussNewton(const Domain& domain, const ResidualLayout& layout, std::uint64_t seed,
              std::int64_t budget, std::size_t starts)
      : domain_(domain),
        layout_(layout),
        space_filling_({domain, seed, budget}),
        budget_(static_cast<std::size_t>(budget)),
        starts_(starts) {}

  [[nodiscard]] std::size_t concurrency() const override {
    return std::max<std::size_t>(budget_ / gn_tuning.rounds_needed, 2);
  }
  [[nodiscard]] std::size_t batch() const override {
    return std::min(concurrency(), (domain_.dimensions() + 2) / 2 * 2);
  }

  std::optional<Proposal> ask(const History& history, Random& random) override {
    read_notes(history);
    List ended;
    std::optional<Proposal> proposal = jump_across_a_turn(history, begun_);
    if (!proposal) proposal = descend(history, random, ended);
    if (!proposal) proposal = descend_from_guess(history, random, ended);
    if (!proposal) proposal = follow_likeness(history, random, ended);
    if (!proposal) proposal = finish_best(history, random, ended);
    if (!proposal && !begun_.empty()) proposal = jump_to_other_value(history, begun_);
    if (!proposal) proposal = restart(history, random, ended);
    if (!proposal) proposal = explore(history, random);
    if (proposal && !ended.empty()) proposal->note.set("ended", std::move(ended));
    return proposal;
  }

 private:
  void read_notes(const History& history) {
    for (; notes_read_ < history.samples().size(); ++notes_read_) {
      const Table& note = history[notes_read_].note;
      if (const Value* id = note.find("descent")) {
        const auto start = static_cast<std::size_t>(id->integer());
        if (begun_.insert(start).second && start != notes_read_) open_[start].push_back(start);
        open_[start].push_back(notes_read_);
        if (note.contains("leg")) with_stencil_.insert(start);
      } else {
        explored_.push_back(notes_read_);
      }
      const Value* ended = note.find("ended");
      for (const Value& id : ended != nullptr ? ended->list() : List()) {
        begun_.insert(static_cast<std::size_t>(id.integer()));
        open_.erase(static_cast<std::size_t>(id.integer()));
      }
    }
  }

  // Only the latest, so that a suggestion costs no more as the study grows.
  [[nodiscard]] std::span<const std::size_t> recently_explored() const {
    return std::span(explored_).last(std::min(explored_.size(), 200 + 10 * domain_.dimensions()));
  }

  std::optional<Proposal> follow(const Descent& descent, const History& history, Random& random,
                                 List& ended) {
    const auto remaining = static_cast<std::int64_t>(budget_) - std::ssize(history.samples());
    DescentAction action = next_action(
        descent,
        {history, layout_, recently_explored(), remaining, thorough(history), hunting(history)},
        random);
    if (action.ended) ended.emplace_back(descent.front());
    if (action.proposal) action.proposal->note.set("descent", descent.front());
    return std::move(action.proposal);
  }

  std::optional<Proposal> descend(const History& history, Random& random, List& ended) {
    std::vector<std::pair<double, std::size_t>> by_promise;
    for (const auto& [start, descent] : open_) {
      const auto best = best_of(descent, history);
      by_promise.emplace_back(best ? history[*best].objective : HUGE_VAL, start);
    }
    std::ranges::sort(by_promise);
    for (const auto& [objective, start] : by_promise) {
      if (auto proposal = follow(open_.at(start), history, random, ended)) return proposal;
    }
    return std::nullopt;
  }

  std::optional<Proposal> descend_from_guess(const History& history, Random& random, List& ended) {
    Numbers guesses =
        history.usable(std::span(explored_).first(std::min(starts_, explored_.size())));
    std::ranges::stable_sort(guesses, {}, [&](std::size_t n) { return history[n].objective; });
    for (const std::size_t guess : guesses) {
      if (begun_.contains(guess) || !can_descend(history)) continue;
      if (auto proposal = follow({guess}, history, random, ended)) return proposal;
    }
    // While the first guess runs, idle workers can find its Jacobian.
    if (starts_ == 0 || history.samples().empty() || history[0].state != Sample::State::pending)
      return std::nullopt;
    for (std::size_t i = 0; i < domain_.dimensions(); ++i) {
      Point point = history[0].point;
      point[i] += std::copysign(gn_tuning.initial_radius * gn_tuning.first_probe, 0.5 - point[i]);
      if (point = history.region().completed(point); history.admits(point))
        return Proposal{point, {{"descent", 0}, {"kind", "probe"}}};
    }
    return std::nullopt;
  }

  [[nodiscard]] bool can_descend(const History& history) const {
    return std::ranges::count_if(domain_.axes(), &Axis::ordered) >
           std::ssize(history.region().dependent_axes());
  }

  [[nodiscard]] bool thorough(const History& history) const {
    return history.samples().size() + std::max(budget_ / 4, 5 * domain_.dimensions()) >= budget_;
  }

  // True if a descent has ended, and none has found a deep valley. That is then a narrow one.
  [[nodiscard]] bool hunting(const History& history) const {
    return begun_.size() > open_.size() && history.best() &&
           shallow(history[*history.best()], history, recently_explored());
  }

  // A shallow valley was left unpolished in the hope of a deeper one. If it is still the best, go
  // back.
  std::optional<Proposal> finish_best(const History& history, Random& random, List& ended) {
    if (!history.best() || !thorough(history) || begun_.contains(*history.best()))
      return std::nullopt;
    const Value* id = history[*history.best()].note.find("descent");
    if (id == nullptr) return std::nullopt;
    const auto start = static_cast<std::size_t>(id->integer());
    if (open_.contains(start) || with_stencil_.contains(start)) return std::nullopt;
    return follow({*history.best()}, history, random, ended);
  }

  // From the best space-filling sample that has no better one close by, as in multi-level single
  // linkage (Rinnooy Kan and Timmer, 1987): such a sample is likely in a valley of its own.
  std::optional<Proposal> restart(const History& history, Random& random, List& ended) {
    const std::size_t n = domain_.dimensions();
    const auto& samples = history.samples();
    const std::size_t first = std::max(n + 1, std::min(budget_ / 10, 10 * n));
    Numbers candidates = history.usable(recently_explored());
    const std::size_t pending =
        history.in_state(Sample::State::pending, recently_explored()).size();
    if (2 * pending > explored_.size() || !can_descend(history)) return std::nullopt;
    const std::size_t each =
        (n + 1) * (hunting(history) && !thorough(history) ? gn_tuning.shallow_sampling : 1);
    if (explored_.size() < first + begun_.size() * each) return std::nullopt;

    std::ranges::stable_sort(candidates, {},
                             [&](std::size_t number) { return samples[number].objective; });
    const double close =
        gn_tuning.linkage_distance *
        std::pow(static_cast<double>(candidates.size()), -1 / static_cast<double>(n));
    for (auto start = candidates.begin(); start != candidates.end(); ++start) {
      const auto near = [&](std::size_t other) {
        return (as_vector(samples[*start].point) - as_vector(samples[other].point)).norm() < close;
      };
      if (begun_.contains(*start) || std::any_of(candidates.begin(), start, near)) continue;
      if (auto proposal = follow({*start}, history, random, ended)) return proposal;
    }
    return std::nullopt;
  }

  // A sample with the right frequency, or a peak in the right place, may fit badly by its size
  // alone. It shows in the angle at which its residuals leave the best sample's: they head for
  // zero. If they head straight away from it, a phase or a sign is wrong, and each axis is tried
  // half of its range off.
  std::optional<Proposal> follow_likeness(const History& history, Random& random, List& ended) {
    const Numbers candidates = history.usable(recently_explored());
    if (candidates.empty() || !hunting(history) || !can_descend(history)) return std::nullopt;
    const std::size_t best = *history.best();
    if (!begun_.contains(best) && std::ranges::count(candidates, best) > 0)
      return follow({best}, history, random, ended);
    const std::vector<double>& residuals = history[best].residuals;
    const Vector weights = layout_.weights ? Vector(as_vector(layout_.weights(residuals)))
                                           : Vector::Ones(std::ssize(residuals));
    const Vector base = weights.cwiseProduct(as_vector(residuals));
    Vector cosines(std::ssize(candidates));
    for (Index k = 0; const std::size_t number : candidates) {
      const Vector change = weights.cwiseProduct(as_vector(history[number].residuals)) - base;
      cosines[k++] = -change.normalized().dot(base.normalized());
    }
    if (!cosines.allFinite()) return std::nullopt;
    cosines.array() -= upper_median(cosines);
    for (const std::size_t k : descending_order({cosines.begin(), cosines.end()})) {
      const std::size_t number = candidates[k];
      const double cosine = cosines[static_cast<Index>(k)];
      if (cosine > gn_tuning.like_cosine && !begun_.contains(number))
        return follow({number}, history, random, ended);
    }
    Index opposite = 0;
    if (cosines.minCoeff(&opposite) > -gn_tuning.opposed_cosine) return std::nullopt;
    const Sample& opposed = history[candidates[static_cast<std::size_t>(opposite)]];
    for (std::size_t i = 0; i < domain_.dimensions() && !opposed.note.contains("flipped"); ++i) {
      Point point = opposed.point;
      point[i] += point[i] < 0.5 ? 0.5 : -0.5;
      point = domain_.snap(point);
      if (history.admits(point)) return Proposal{point, {{"flipped", i}}};
    }
    return std::nullopt;
  }

  // A generous range often has the answer near its low end, where even sampling seldom looks.
  [[nodiscard]] Point towards_small_values(Point point) const {
    for (std::size_t i = 0; const Axis& axis : domain_.axes()) {
      const double share =
          axis.kind() == Distribution::Kind::uniform ? axis.value(0).number() / axis.slope(0) : -1;
      const double least = share > 0 ? share : 1e-3;
      if (share >= 0 && share < 0.01) point[i] = least * (std::pow(1 / least + 1, point[i]) - 1);
      ++i;
    }
    return domain_.snap(std::move(point));
  }

  std::optional<Proposal> explore(const History& history, Random& random) {
    const std::size_t count = explored_.size();
    Point point = space_filling_.point(count);
    if (count % 3 == 2 && !hunting(history)) point = towards_small_values(std::move(point));
    // After these, a failing region gets another chance, in case it is all there is.
    int rejections_left = gn_tuning.max_rejections;
    const auto promising = [&](const Point& candidate) {
      return history.admits(candidate) &&
             (--rejections_left < 0 || !in_failing_region(candidate, history, recently_explored()));
    };
    if (promising(point)) return Proposal{std::move(point)};
    auto drawn = draw_point(domain_, random, promising);
    return drawn ? Proposal{std::move(*drawn)} : random_proposal(history, random);
  }

  const Domain& domain_;
  const ResidualLayout& layout_;
  InitialDesign space_filling_;
  std::size_t budget_;
  std::size_t starts_;

  std::size_t notes_read_ = 0;
  std::vector<std::size_t> explored_;
  std::set<std::size_t> begun_;
  std::set<std::size_t> with_stencil_;
  std::map<std::size_t, Descent> open_;
};

}  // namespace

std::unique_ptr<Searcher> gauss_newton(const Domain& domain, const ResidualLayout& layout,
                                       std::uint64_t seed, std::int64_t budget,
                                       std::size_t starts) {
  return std::make_unique<GaussNewton>(domain, layout, seed, budget, starts);
}

std::size_t ended_descents(const History& history) {
  std::size_t count = 0;
  for (const Sample& sample : history.samples()) {
    if (const Value* ended = sample.note.find("ended")) count += ended->list().size();
  }
  return count;
}

Numbers best_of_each_descent(const History& history) {
  Numbers bests;
  std::set<std::int64_t> seen;
  for (const std::size_t number : history.usable(best_first(rank_keys(history)))) {
    const Value* descent = history[number].note.find("descent");
    if (descent != nullptr ? seen.insert(descent->integer()).second : bests.empty())
      bests.push_back(number);
  }
  return bests;
}

}  // namespace chronofleet::detail
