#include "core/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chronofleet/error.hpp>
#include <cmath>

#include "core/json.hpp"
#include "core/limits.hpp"
#include "core/marginal.hpp"
#include "core/random.hpp"

namespace chronofleet::detail {
namespace {

using Kind = Distribution::Kind;
constexpr double largest_exact_integer = 0x1p53;

bool is_whole(double x) { return x == std::floor(x) && std::abs(x) <= largest_exact_integer; }

void check_range(const std::string& key, const Distribution& distribution) {
  const Kind kind = distribution.kind;
  const std::string name = kind_name(distribution);
  const List& arguments = distribution.arguments;
  const bool spread = kind == Kind::normal || kind == Kind::lognormal;
  const auto finite = [](const Value& v) { return v.is_number() && std::isfinite(v.number()); };
  if (arguments.size() != 2 || !std::ranges::all_of(arguments, finite)) {
    throw InputError(key, fmt::format("{} takes two finite numbers, {}, but got {}.", name,
                                      spread ? "[mean, sd]" : "[low, high]", to_json(arguments)));
  }
  const double first = arguments[0].number();
  const double second = arguments[1].number();
  if (spread && second <= 0) {
    throw InputError(key, fmt::format("{} needs a standard deviation above 0, but it is {}. "
                                      "To fix the parameter, give a plain value.",
                                      name, second));
  }
  if (!spread && first > second) {
    throw InputError(key, fmt::format("the bounds are reversed: low ({0}) is above high ({1}). "
                                      "Write [{1}, {0}].",
                                      first, second));
  }
  if (!spread && (first == second || !std::isfinite(second - first))) {
    throw InputError(key, fmt::format("[{}, {}] is not a usable range. Move the bounds, or give a "
                                      "plain value to fix the parameter.",
                                      first, second));
  }
  if (kind == Kind::loguniform && first <= 0) {
    throw InputError(key, fmt::format("loguniform needs positive bounds, but the lower one is {}. "
                                      "Raise it above 0, or use uniform.",
                                      first));
  }
  if (kind == Kind::lognormal && std::abs(first) + 8 * second > 700) {
    throw InputError(key, fmt::format("lognormal takes the mean and sd of the logarithm, and e^({} "
                                      "± 8 × {}) overflows. Take logarithms first.",
                                      first, second));
  }
  const double step = distribution.step.value_or(1);
  if (kind == Kind::randint && !(is_whole(first) && is_whole(second) && is_whole(step))) {
    throw InputError(
        key, "randint takes whole numbers up to 2^53. For fractions, use uniform with a step.");
  }
  if (distribution.step &&
      !(step > 0 && std::isfinite(step) && (spread || step <= second - first))) {
    throw InputError(key,
                     fmt::format("step is {}, but must be above 0 and fit in the range.", step));
  }
  if (distribution.step && !spread && (second - first) / step > largest_exact_integer) {
    throw InputError(key, fmt::format("step {} is too fine for the range. Leave it out.", step));
  }
}

// A range within its `bounds`. One with a step keeps its own values.
Distribution narrowed(const std::string& key, Distribution range) {
  if (!range.bounds) return range;
  const auto [least, most] = bounds_of(key, range);
  const bool whole = range.kind == Kind::randint;
  const double step = range.step.value_or(whole ? 1 : 0);
  const double first = range.arguments[0].number();
  const double low = least <= first ? first
                     : step > 0     ? first + step * std::ceil((least - first) / step - 1e-9)
                                    : least;
  const double high = std::min(range.arguments[1].number(), whole ? std::floor(most) + 1 : most);
  if (!(low < high))
    throw InputError(key + ".bounds", "they leave no range of values. Widen or remove them.");
  range.arguments = {low, high};
  return range;
}

}  // namespace

Axis::Axis(std::string name, const Distribution& distribution)
    : name_(std::move(name)), kind_(distribution.kind) {
  const std::string key = "parameters." + name_;
  if (kind_ == Kind::choice || kind_ == Kind::grid || kind_ == Kind::empirical) {
    if (distribution.step) throw InputError(key, "a list of values takes no step. Remove it.");
    read_list(distribution);
  } else if (Marginal::describes(distribution)) {
    read_marginal(distribution);
  } else {
    check_range(key, distribution);
    read_range(narrowed(key, distribution));
  }
}

void Axis::read_marginal(const Distribution& distribution) {
  const std::string key = "parameters." + name_;
  marginal_ = std::make_shared<const Marginal>(key, distribution);
  if (!distribution.step) return;
  step_ = *distribution.step;
  if (!(step_ > 0 && std::isfinite(step_) && step_ <= marginal_->high() - marginal_->low()))
    throw InputError(key,
                     fmt::format("step is {}, but must be above 0 and fit in the range.", step_));
}

void Axis::read_list(const Distribution& distribution) {
  const std::string key = "parameters." + name_;
  const List& values = distribution.arguments;
  const bool measured = kind_ == Kind::empirical;
  if (values.empty()) throw InputError(key, "the list is empty. Give at least one value.");
  if (values.size() > most_listed_values) {
    throw InputError(
        key, fmt::format(
                 "it lists {} values, and the limit is {}. {}", values.size(), most_listed_values,
                 measured ? "Give them as 'draws'." : "Use randint, or a range with a step."));
  }
  const auto [least, most] = bounds_of(key, distribution);
  for (const Value& value : values) {
    if ((measured || distribution.bounds) && !value.is_number()) {
      throw InputError(key, fmt::format("{:.80} is not a number, which {}.", to_json(value),
                                        measured ? "each measurement must be" : "'bounds' need"));
    }
    if (!measured && std::ranges::find(values_, value) != values_.end())
      throw InputError(key, fmt::format("{} is listed twice. Remove one.", to_json(value)));
    if (!distribution.bounds || (value.number() >= least && value.number() <= most))
      values_.push_back(value);
  }
  if (values_.empty())
    throw InputError(key + ".bounds", "they leave none of the values. Widen or remove them.");
  count_ = std::ssize(values_);
  ordered_ = kind_ != Kind::choice && std::ranges::all_of(values_, &Value::is_number);
  if (ordered_ && (measured || !std::ranges::is_sorted(values_, std::greater(), &Value::number))) {
    std::ranges::sort(values_, {}, &Value::number);
  }
}

void Axis::read_range(const Distribution& distribution) {
  const double first = distribution.arguments[0].number();
  const double second = distribution.arguments[1].number();
  step_ = distribution.step.value_or(kind_ == Kind::randint ? 1 : 0);
  if (!bounded()) {
    span_ = deviations * second;
    origin_ = first - span_ / 2;
    return;
  }
  low_ = first;
  high_ = kind_ == Kind::randint ? second - 1 : second;
  double start = low_;
  double end = high_;
  if (step_ > 0) {
    whole_ = kind_ == Kind::randint || (logarithmic() && is_whole(low_) && is_whole(step_));
    count_ = static_cast<std::int64_t>(std::floor((high_ - low_) / step_ + 1e-9)) + 1;
    // Half a step beyond each end, so that the ends are drawn as often as their neighbours.
    start = logarithmic() ? std::max(low_ - step_ / 2, low_ / 2) : low_ - step_ / 2;
    end = low_ + (static_cast<double>(count_) - 0.5) * step_;
  }
  origin_ = logarithmic() ? std::log(start) : start;
  span_ = (logarithmic() ? std::log(end) : end) - origin_;
}

bool Axis::bounded() const {
  return !marginal_ && kind_ != Kind::normal && kind_ != Kind::lognormal;
}

bool Axis::logarithmic() const {
  return !marginal_ && (kind_ == Kind::loguniform || kind_ == Kind::lognormal);
}

double Axis::quantile(double probability) const {
  return bounded() ? probability : 0.5 + normal_quantile(probability) / deviations;
}

double Axis::at_score(double score) const {
  return bounded() ? normal_cdf(score) : 0.5 + score / deviations;
}

double Axis::score_at(double coordinate) const {
  return bounded() ? normal_quantile(coordinate) : (coordinate - 0.5) * deviations;
}

double Axis::on_lattice(double index) const {
  const double raw = low_ + index * step_;
  if (is_whole(raw)) return raw + 0.0;
  // Three steps of 0.1 should read 0.3, not 0.30000000000000004.
  const double size = std::max(std::abs(low_), std::abs(raw));
  const int decimals = std::max(0, 14 - static_cast<int>(std::floor(std::log10(size))));
  const std::string text = fmt::format("{:.{}f}", raw, decimals);
  double tidy = raw;
  std::from_chars(text.data(), text.data() + text.size(), tidy);
  return tidy + 0.0;
}

Value Axis::level(std::int64_t index) const {
  if (!values_.empty()) return values_[static_cast<std::size_t>(index)];
  const double number = std::min(on_lattice(static_cast<double>(index)), high_);
  return whole_ ? Value(static_cast<std::int64_t>(number)) : Value(number);
}

double Axis::unrounded(double coordinate) const {
  if (marginal_) return marginal_->value(score_at(coordinate));
  if (values_.empty()) {
    const double scaled = origin_ + span_ * coordinate;
    return logarithmic() ? std::exp(std::min(scaled, 709.0)) : scaled;
  }
  if (count_ == 1) return values_[0].number();
  const double place = coordinate * static_cast<double>(count_) - 0.5;
  const auto below = std::clamp<std::int64_t>(static_cast<std::int64_t>(place), 0, count_ - 2);
  return std::lerp(level(below).number(), level(below + 1).number(),
                   place - static_cast<double>(below));
}

Value Axis::value(double coordinate) const {
  const auto last = static_cast<double>(count_ - 1);
  if (!values_.empty()) {
    return level(static_cast<std::int64_t>(std::clamp(coordinate * (last + 1), 0.0, last)));
  }
  const double number = unrounded(coordinate);
  if (step_ > 0) {
    const double index = std::round((number - low_) / step_);
    if (bounded()) return level(static_cast<std::int64_t>(std::clamp(index, 0.0, last)));
    if (marginal_) {
      return on_lattice(std::clamp(index, std::ceil(marginal_->low() / step_ - 1e-9),
                                   std::floor(marginal_->high() / step_ + 1e-9)));
    }
    return on_lattice(logarithmic() ? std::max(index, 1.0) : index);
  }
  if (!bounded()) return number;
  if (coordinate <= 0) return low_;
  return coordinate >= 1 ? high_ : std::clamp(number, low_, high_);
}

double Axis::place(double number) const {
  if (marginal_) return at_score(marginal_->score(number));
  return ((logarithmic() ? std::log(number) : number) - origin_) / span_;
}

double Axis::coordinate(const Value& value) const {
  if (values_.empty()) return place(value.number());
  const auto index = std::ranges::find(values_, value) - values_.begin();
  return (static_cast<double>(index) + 0.5) / static_cast<double>(count_);
}

double Axis::neighbour(double x, int direction) const {
  if (!values_.empty()) {
    // Measurements may repeat.
    const double own = snap(x);
    const double width = direction / static_cast<double>(count_);
    double next = own + width;
    while (next > 0 && next < 1 && value(next) == value(own)) next += width;
    return snap(next);
  }
  const double next = value(x).number() + direction * step_;
  return (logarithmic() && next <= 0) || std::isnan(place(next)) ? x : snap(place(next));
}

double Axis::cell(double x) const {
  return discrete() ? std::max(neighbour(x, 1) - x, x - neighbour(x, -1)) : 0;
}

double Axis::slope(double coordinate) const {
  constexpr double nudge = 1e-5;
  if (marginal_)
    return (unrounded(coordinate + nudge) - unrounded(coordinate - nudge)) / (2 * nudge);
  if (values_.empty()) return logarithmic() ? span_ * value(coordinate).number() : span_;
  const double below = neighbour(coordinate, -1);
  const double above = neighbour(coordinate, 1);
  return above > below ? (value(above).number() - value(below).number()) / (above - below) : 0;
}

}  // namespace chronofleet::detail
