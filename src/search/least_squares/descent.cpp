#include "search/least_squares/descent.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/quantile.hpp"
#include "search/least_squares/trust_region_model.hpp"
#include "search/least_squares/tuning.hpp"

namespace chronofleet::detail {
namespace {

// Outputs whose spreads differ greatly make the sum of squares a narrow, bent valley. Scaled alike
// they are far easier, and an exact fit is the same fit. Empty if they are alike already.
std::optional<Vector> balancing_weights(const DescentContext& context, const Sample& start) {
  const std::vector<std::size_t>& sizes = context.layout.group_sizes;
  if (sizes.size() < 2) return std::nullopt;
  Vector weights = Vector::Zero(std::ssize(start.residuals));
  double least = HUGE_VAL;
  double most = 0;
  Index first = 0;
  for (const std::size_t group : sizes) {
    const auto size = static_cast<Index>(group);
    std::vector<double> norms;
    for (const std::size_t number : context.history.usable(context.explored))
      norms.push_back(as_vector(context.history[number].residuals).segment(first, size).norm());
    if (const double typical = norms.empty() ? 0 : upper_median(as_vector(norms)); typical > 0) {
      weights.segment(first, size).setConstant(1 / typical);
      least = std::min(least, typical);
      most = std::max(most, typical);
    }
    first += size;
  }
  return most > gn_tuning.imbalance * least ? std::optional(weights) : std::nullopt;
}

// One iteration of a descent, rebuilt from its notes. They hold:
//   kind     "step" to the model's optimum, "probe" for geometry, or "survey" for a final stencil
//   exact    true once the objective's own weights are in use, rather than balancing ones
//   from     for a step or a stencil, the number of the sample at the centre
//   radius, fall, resolved   for a step: its radius, predicted reduction and poisedness
//   distance, leg   for a stencil, its size and which of its runs this is
class TrustRegionIteration {
 public:
  TrustRegionIteration(const Descent& descent, const DescentContext& context, bool exact)
      : descent_(descent), context_(context), samples_(context.history.samples()) {
    const std::size_t best = *best_of(descent, context.history);
    const bool was_exact =
        std::ranges::any_of(descent, [this](std::size_t n) { return flag(n, "exact"); });
    const auto balancing =
        exact || was_exact ? std::nullopt : balancing_weights(context, samples_[best]);
    exact_ = !balancing;
    centre_ = best;
    if (balancing) {
      weights_ = *balancing;
      for (const std::size_t number : context.history.usable(descent)) {
        if (cost(number) < cost(centre_)) centre_ = number;
      }
    } else if (context.layout.weights) {
      weights_ = as_vector(context.layout.weights(samples_[best].residuals));
    } else {
      weights_ = Vector::Ones(std::ssize(samples_[best].residuals));
    }
    read_trials();
    Numbers known(context.explored.begin(), context.explored.end());
    known.insert(known.end(), descent.begin(), descent.end());
    // The latest trials of other descents too: they may have mapped the edge of a failing region.
    for (std::size_t n =
             samples_.size() - std::min<std::size_t>(samples_.size(), gn_tuning.recent_samples);
         n < samples_.size(); ++n)
      known.push_back(n);
    std::ranges::sort(known);
    known.erase(std::unique(known.begin(), known.end()), known.end());
    model_.emplace(context.history, centre_, std::move(known), weights_);
    if (last_step_) update_radius(samples_[*last_step_]);
  }

  [[nodiscard]] bool exact() const { return exact_; }

  DescentAction choose(Random& random) {
    const Point& centre = samples_[centre_].point;
    if (pending_ > model_->dimensions()) return {};
    if (auto stencil = continue_stencil()) return {stencil};
    if (pending_step_) {
      // The step will most likely become the centre, so learn the Jacobian there meanwhile.
      const Point& ahead = samples_[*pending_step_].point;
      return geometry_step(ahead,
                           std::max(gn_tuning.lookahead_distance * model_->offset_of(ahead).norm(),
                                    gn_tuning.min_step),
                           false);
    }
    if (!model_->has_jacobian())
      return geometry_step(centre, radius_ * gn_tuning.first_probe, true);
    if (poor_step_ && !model_->well_poised(radius_, true)) {
      if (DescentAction action =
              geometry_step(centre, radius_ * gn_tuning.geometry_distance, false);
          action.proposal)
        return action;
    }

    const TrustRegionModel::Step step = model_->step(radius_, random);
    const double left = cost(centre_);
    const bool inside = step.length < gn_tuning.boundary_share * radius_;
    const bool converged =
        step.length < gn_tuning.min_step ||
        step.reduction <= (exact_ ? gn_tuning.tolerance : gn_tuning.balanced_tolerance) * left ||
        (step.lost_in_noise && poor_step_) || blocked_by_failures(step) ||
        !context_.history.admits(step.point);
    const bool slowing = inside && step.reduction < gn_tuning.slow_reduction * left;
    const bool leads = best_of(descent_, context_.history) == context_.history.best();
    if (exact_ && !leads && (slowing || converged) && model_->well_poised(radius_, false) &&
        cannot_beat_best(step))
      return end();
    if (!leads && inside && retraces_best(step)) return end();

    if (!context_.thorough && exact_ && (slowing || converged || crawls(gn_tuning.shallow_steps)) &&
        shallow(samples_[centre_], context_.history, context_.explored))
      return end();
    if (!converged && !(leads && context_.thorough) &&
        crawls(gn_tuning.crawling_steps * (model_->dimensions() + 1)))
      return end();

    const bool last_chance =
        exact_ && leads && slowing && context_.remaining <= 2 * model_->dimensions();
    if (converged || last_chance) {
      if (exact_ && !has_stencil()) return begin_stencil();
      if (converged) return end();
    }
    return propose(step.point, {{"kind", "step"},
                                {"from", centre_},
                                {"radius", radius_},
                                {"fall", step.reduction},
                                {"resolved", model_->well_poised(step.length, false)}});
  }

 private:
  [[nodiscard]] bool flag(std::size_t number, const char* name) const {
    const Value* value = samples_[number].note.find(name);
    return value != nullptr && value->boolean();
  }
  [[nodiscard]] const Sample& origin_of(const Sample& sample) const {
    return samples_[static_cast<std::size_t>(sample.note.at("from").integer())];
  }
  [[nodiscard]] double cost(const Sample& sample) const {
    return weights_.cwiseProduct(as_vector(sample.residuals)).squaredNorm();
  }
  [[nodiscard]] double cost(std::size_t number) const { return cost(samples_[number]); }

  void read_trials() {
    for (const std::size_t number : descent_) {
      const Sample& sample = samples_[number];
      const Value* kind = sample.note.find("kind");
      const bool pending = sample.state == Sample::State::pending;
      pending_ += pending ? 1 : 0;
      if (kind != nullptr && *kind == "survey") last_stencil_ = number;
      if (kind == nullptr || *kind != "step") continue;
      (pending ? pending_step_ : last_step_) = number;
      if (!pending) steps_.push_back(number);
    }
  }

  // The usual rule by the gain ratio, but an ill-poised model shrinks the region less.
  void update_radius(const Sample& step) {
    const Sample& origin = origin_of(step);
    const double length = (model_->offset_of(step.point) - model_->offset_of(origin.point)).norm();
    radius_ = step.note.at("radius").number();
    if (flag(*last_step_, "exact") != exact_ || last_stencil_ > last_step_) {
      radius_ = std::max(radius_, 0.01);
      return;
    }
    const double gain_ratio = step.usable() && origin.usable()
                                  ? (cost(origin) - cost(step)) / step.note.at("fall").number()
                                  : 0;
    poor_step_ = step.usable() && gain_ratio < gn_tuning.poor_gain_ratio;
    if (!step.usable()) {
      radius_ = std::min(length, radius_) / 2;
    } else if (poor_step_) {
      radius_ =
          std::clamp(length, radius_ / 8, radius_) *
          (flag(*last_step_, "resolved") ? gn_tuning.shrinkage : gn_tuning.ill_poised_shrinkage);
    } else {
      radius_ = std::clamp((gain_ratio > gn_tuning.good_gain_ratio ? gn_tuning.growth : 1) * length,
                           radius_ / 2, gn_tuning.max_radius);
    }
  }

  // Failures have cut the steps short although the model wants to go much further.
  [[nodiscard]] bool blocked_by_failures(const TrustRegionModel::Step& step) const {
    return context_.history.in_state(Sample::State::failed, descent_).size() >= 3 &&
           step.length < 1e-3 &&
           (step.blocked || (step.length > gn_tuning.boundary_share * radius_ && last_step_ &&
                             !samples_[*last_step_].usable())) &&
           step.reduction < 0.1 * cost(centre_);
  }

  // True if so many steps have gained so little that the budget is better spent elsewhere.
  [[nodiscard]] bool crawls(Index steps) const {
    if (std::ssize(steps_) < steps) return false;
    const Sample& origin = origin_of(samples_[steps_.end()[-steps]]);
    return origin.usable() && cost(centre_) > (1 - gn_tuning.crawling_gain) * cost(origin);
  }

  [[nodiscard]] bool cannot_beat_best(const TrustRegionModel::Step& step) const {
    return cost(centre_) - gn_tuning.optimism * step.reduction >
           gn_tuning.hopeless_ratio * cost(*context_.history.best());
  }

  [[nodiscard]] bool retraces_best(const TrustRegionModel::Step& step) const {
    const Point& best = samples_[*context_.history.best()].point;
    return (as_vector(step.point) - as_vector(best)).norm() < gn_tuning.same_minimum &&
           step.length < 0.02;
  }

  [[nodiscard]] double stencil_size() const {
    return std::clamp(2 * model_->noise_distance(), gn_tuning.min_stencil_size,
                      gn_tuning.max_stencil_size);
  }

  [[nodiscard]] bool has_stencil() const {
    if (!last_stencil_) return false;
    const Sample& run = samples_[*last_stencil_];
    const double size = run.note.at("distance").number();
    return stencil_size() < 5 * size && model_->offset_of(origin_of(run).point).norm() < 10 * size;
  }

  // Central differences: a run each side of the centre on each axis.
  std::optional<Proposal> stencil_point(Index leg, std::size_t from, double distance) {
    const Index axes = model_->dimensions();
    for (; leg < 2 * axes; ++leg) {
      if (auto point =
              model_->along_axis(samples_[from].point, leg % axes, distance, leg < axes ? 1 : -1)) {
        return propose(*point,
                       {{"kind", "survey"}, {"from", from}, {"distance", distance}, {"leg", leg}})
            .proposal;
      }
    }
    return std::nullopt;
  }
  DescentAction begin_stencil() {
    auto first = stencil_point(0, centre_, stencil_size());
    return first ? DescentAction{first} : end();
  }
  std::optional<Proposal> continue_stencil() {
    if (last_stencil_ != descent_.back()) return std::nullopt;
    const Table& note = samples_[*last_stencil_].note;
    return stencil_point(note.at("leg").integer() + 1,
                         static_cast<std::size_t>(note.at("from").integer()),
                         note.at("distance").number());
  }

  DescentAction geometry_step(const Point& from, double distance, bool needed) {
    // Geometry steps that keep failing, or that cannot span the space, would otherwise never end.
    const auto since = last_step_.value_or(0);
    const auto geometry_steps =
        std::ranges::count_if(descent_, [since](std::size_t n) { return n > since; });
    const auto point = geometry_steps > 4 * model_->dimensions() + 4
                           ? std::nullopt
                           : model_->geometry_step(from, distance);
    if (point) return propose(*point, {{"kind", "probe"}});
    return needed ? end() : DescentAction{};
  }

  [[nodiscard]] DescentAction propose(const Point& point, Table note) const {
    note.set("exact", exact_);
    return {Proposal{point, std::move(note)}};
  }
  [[nodiscard]] DescentAction end() const { return {.ended = pending_ == 0 || !exact_}; }

  const Descent& descent_;
  const DescentContext& context_;
  const std::vector<Sample>& samples_;
  bool exact_ = true;
  Vector weights_;
  std::size_t centre_ = 0;
  std::optional<TrustRegionModel> model_;
  Index pending_ = 0;
  // Those that have ended.
  Numbers steps_;
  std::optional<std::size_t> pending_step_;
  std::optional<std::size_t> last_step_;
  std::optional<std::size_t> last_stencil_;
  double radius_ = context_.narrow ? gn_tuning.narrow_radius : gn_tuning.initial_radius;
  bool poor_step_ = context_.narrow;
};

}  // namespace

std::optional<std::size_t> best_of(const Descent& descent, const History& history) {
  const Numbers usable = history.usable(descent);
  if (usable.empty()) return std::nullopt;
  return std::ranges::min(usable, {}, [&](std::size_t n) { return history[n].objective; });
}

bool shallow(const Sample& sample, const History& history, std::span<const std::size_t> explored) {
  std::vector<double> squares;
  for (const std::size_t number : history.usable(explored))
    squares.push_back(as_vector(history[number].residuals).squaredNorm());
  return squares.size() > history.domain().dimensions() &&
         as_vector(sample.residuals).squaredNorm() >
             gn_tuning.shallow_ratio * order_statistic(as_vector(squares), std::ssize(squares) / 4);
}

bool in_failing_region(const Point& point, const History& history,
                       std::span<const std::size_t> samples) {
  const auto failed = [&](std::size_t number) {
    return history[number].state == Sample::State::failed;
  };
  if (std::ranges::count_if(samples, failed) < 2) return false;
  std::vector<std::pair<double, bool>> nearest;
  for (const std::size_t number : samples) {
    const Sample& sample = history[number];
    if (sample.state == Sample::State::pending) continue;
    nearest.emplace_back((as_vector(sample.point) - as_vector(point)).squaredNorm(),
                         failed(number));
  }
  nearest.resize(std::max<std::size_t>(nearest.size(), 3), {HUGE_VAL, false});
  std::partial_sort(nearest.begin(), nearest.begin() + 3, nearest.end());
  return nearest[0].second && (nearest[1].second || nearest[2].second);
}

DescentAction next_action(const Descent& descent, const DescentContext& context, Random& random) {
  if (!best_of(descent, context.history)) {
    return {.ended = context.history[descent.front()].state == Sample::State::failed};
  }
  TrustRegionIteration iteration(descent, context, false);
  DescentAction action = iteration.choose(random);
  return action.ended && !iteration.exact()
             ? TrustRegionIteration(descent, context, true).choose(random)
             : action;
}

}  // namespace chronofleet::detail
