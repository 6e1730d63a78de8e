#include "core/marginal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/extreme_value.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/triangular.hpp>
#include <boost/math/distributions/weibull.hpp>
#include <chronofleet/error.hpp>
#include <span>

#include "core/axis.hpp"
#include "core/json.hpp"
#include "core/random.hpp"

namespace chronofleet::detail {
namespace {

namespace math = boost::math;
using Lenient =
    math::policies::policy<math::policies::promote_double<false>,
                           math::policies::overflow_error<math::policies::ignore_error>,
                           math::policies::evaluation_error<math::policies::ignore_error>>;

// Of `origin + scale * x`, where x follows one of Boost's distributions from `low` to `high`.
Marginal::Tails tails_of(const auto& law, double low, double high, double origin = 0,
                         double scale = 1) {
  const auto inner = [=](double x) { return std::clamp((x - origin) / scale, low, high); };
  return {[=](double x) { return cdf(law, inner(x)); },
          [=](double x) { return cdf(complement(law, inner(x))); },
          [=](double p) { return origin + scale * quantile(law, p); },
          [=](double p) { return origin + scale * quantile(complement(law, p)); },
          origin + scale * low,
          origin + scale * high};
}

Marginal::Tails tails_of_table(const std::vector<double>& values) {
  constexpr double reach = Marginal::tabulated_reach;
  const auto last = static_cast<double>(values.size() - 1);
  const auto value = [=](double score) {
    const double place = std::clamp((score / reach + 1) / 2, 0.0, 1.0) * last;
    const auto below = static_cast<std::size_t>(std::min(place, last - 1));
    return std::lerp(values[below], values[below + 1], place - static_cast<double>(below));
  };
  const auto score = [=](double x) {
    const auto above = std::upper_bound(values.begin() + 1, values.end() - 1, x);
    const double share = *above > above[-1] ? (x - above[-1]) / (*above - above[-1]) : 0;
    return reach * (2 * (static_cast<double>(above - values.begin() - 1) + share) / last - 1);
  };
  return {[=](double x) { return normal_cdf(score(x)); },
          [=](double x) { return normal_cdf(-score(x)); },
          [=](double p) { return value(normal_quantile(p)); },
          [=](double p) { return value(-normal_quantile(p)); },
          values.front(),
          values.back()};
}

Marginal::Tails tails_of(const std::string& key, const Distribution& distribution) {
  std::vector<double> a;
  for (const Value& value : distribution.arguments)
    a.push_back(value.is_number() ? value.number() : std::nan(""));
  const auto require = [&](bool holds, std::string_view wanted) {
    if (holds && std::ranges::all_of(a, [](double x) { return std::isfinite(x); })) return;
    throw InputError(key, fmt::format("{} takes {}, but got {:.80}.", kind_name(distribution),
                                      wanted, to_json(distribution.arguments)));
  };
  const bool two = a.size() == 2 && a[1] > 0;
  switch (distribution.kind) {
    case Distribution::Kind::normal:
      require(two, "[mean, sd], with an sd above 0");
      return tails_of(math::normal_distribution<double, Lenient>(a[0], a[1]), -HUGE_VAL, HUGE_VAL);
    case Distribution::Kind::lognormal:
      require(two && std::abs(a[0]) + Marginal::furthest * a[1] < 700,
              "the [mean, sd] of the logarithm, with an sd above 0");
      return tails_of(math::lognormal_distribution<double, Lenient>(a[0], a[1]), 0, HUGE_VAL);
    case Distribution::Kind::triangular:
      require(a.size() == 3 && a[0] <= a[1] && a[1] <= a[2] && a[0] < a[2],
              "[low, mode, high], in that order");
      return tails_of(math::triangular_distribution<double, Lenient>(a[0], a[1], a[2]), a[0], a[2]);
    case Distribution::Kind::weibull:
      require(two && a[0] > 0, "[shape, scale], both above 0");
      return tails_of(math::weibull_distribution<double, Lenient>(a[0], a[1]), 0, HUGE_VAL);
    case Distribution::Kind::gumbel:
      require(two, "[location, scale], with a scale above 0");
      return tails_of(math::extreme_value_distribution<double, Lenient>(a[0], a[1]), -HUGE_VAL,
                      HUGE_VAL);
    case Distribution::Kind::gamma:
      require(two && a[0] > 0, "[shape, scale], both above 0");
      return tails_of(math::gamma_distribution<double, Lenient>(a[0], a[1]), 0, HUGE_VAL);
    case Distribution::Kind::beta:
      require(a.size() == 4 && a[0] > 0 && a[1] > 0 && a[2] < a[3],
              "[a, b, low, high], with a and b above 0, and low below high");
      return tails_of(math::beta_distribution<double, Lenient>(a[0], a[1]), 0, 1, a[2],
                      a[3] - a[2]);
    default:
      require(a.size() > 1 && std::ranges::is_sorted(a) && a.front() < a.back(),
              "numbers that ascend");
      return tails_of_table(a);
  }
}

}  // namespace

std::pair<double, double> bounds_of(const std::string& key, const Distribution& distribution) {
  if (!distribution.bounds) return {-HUGE_VAL, HUGE_VAL};
  const List& given = *distribution.bounds;
  const auto end = [&given](std::size_t side, double open) {
    if (given.size() != 2) return std::nan("");
    return given[side].is_null()     ? open
           : given[side].is_number() ? given[side].number()
                                     : std::nan("");
  };
  const std::pair ends(end(0, -HUGE_VAL), end(1, HUGE_VAL));
  if (ends.first < ends.second) return ends;
  throw InputError(key + ".bounds",
                   fmt::format("expected [low, high], with low below high, but got {:.80}. For an "
                               "open side, write inf or -inf.",
                               to_json(given)));
}

bool Marginal::describes(const Distribution& distribution) {
  using enum Distribution::Kind;
  const auto kind = distribution.kind;
  if (kind == normal || kind == lognormal) return distribution.bounds.has_value();
  return kind == triangular || kind == weibull || kind == gumbel || kind == gamma || kind == beta ||
         kind == tabulated;
}

Marginal::Marginal(const std::string& key, const Distribution& distribution)
    : tails_(tails_of(key, distribution)),
      low_(std::max(tails_.low, bounds_of(key, distribution).first)),
      high_(std::min(tails_.high, bounds_of(key, distribution).second)) {
  if (low_ < high_) {
    cut_below_ = low_ > tails_.low ? tails_.below(low_) : 0;
    cut_above_ = high_ < tails_.high ? tails_.above(high_) : 0;
    mass_ = cut_below_ > 0.5   ? tails_.above(low_) - cut_above_
            : cut_above_ > 0.5 ? tails_.below(high_) - cut_below_
                               : 1 - cut_below_ - cut_above_;
    if (mass_ > 1e-15) return;
  }
  throw InputError(key + ".bounds",
                   "the distribution has next to no values between them. Check "
                   "their units, and its arguments.");
}

double Marginal::value(double score) const {
  const double z = std::clamp(score, -furthest, furthest);
  const double below = cut_below_ + mass_ * normal_cdf(z);
  const double above = cut_above_ + mass_ * normal_cdf(-z);
  return std::clamp(below < above ? tails_.with_below(below) : tails_.with_above(above), low_,
                    high_);
}

double Marginal::score(double value) const {
  if (!(value >= low_ && value <= high_) || !std::isfinite(value)) return std::nan("");
  const double below = tails_.below(value);
  const double above = tails_.above(value);
  const double lower = cut_below_ > 0.5 ? mass_ - (above - cut_above_) : below - cut_below_;
  const double upper = cut_above_ > 0.5 ? mass_ - lower : above - cut_above_;
  return lower < upper ? normal_quantile(lower / mass_) : -normal_quantile(upper / mass_);
}

}  // namespace chronofleet::detail
