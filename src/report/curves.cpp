#include "report/curves.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace chronofleet::detail {
namespace {

using Numbers = std::span<const double>;
using Indices = std::vector<std::size_t>;

// Of the points in `order`: the first, the last, and the extremes of each stretch.
Indices extremes(Numbers places, const Named<Numbers>& values, const Indices& order,
                 double stretches) {
  const double start = places[order.front()];
  const double span = places[order.back()] - start;
  // Half by count and half by place, so that both a burst and a sparse tail get their share.
  const auto stretch_of = [&](std::size_t i) {
    const double by_count = static_cast<double>(i) / static_cast<double>(order.size());
    const double by_place = span > 0 ? (places[order[i]] - start) / span : by_count;
    return std::floor(stretches * (by_count + by_place) / 2);
  };
  std::vector<bool> kept(order.size());
  kept.front() = true;
  kept.back() = true;
  for (std::size_t first = 0, end = 1; first < order.size(); first = end++) {
    const double stretch = stretch_of(first);
    while (end < order.size() && stretch_of(end) == stretch) ++end;
    const auto own = std::span(order).subspan(first, end - first);
    for (const auto& entry : values) {
      const auto value = [&entry](std::size_t index) { return entry.value[index]; };
      const auto [low, high] = std::ranges::minmax_element(own, {}, value);
      kept[first + static_cast<std::size_t>(low - own.begin())] = true;
      kept[first + static_cast<std::size_t>(high - own.begin())] = true;
    }
  }
  Indices indices;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (kept[i]) indices.push_back(order[i]);
  }
  return indices;
}

Indices outline(Numbers places, const Named<Numbers>& values, std::size_t most) {
  Indices order(places.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  if (!std::ranges::is_sorted(places))
    std::ranges::stable_sort(order, {}, [places](std::size_t i) { return places[i]; });
  if (order.size() <= most) return order;
  // Several values often peak together, so more stretches may fit than the worst case allows.
  for (std::size_t stretches = most / 2 - 2;;) {
    Indices kept = extremes(places, values, order, static_cast<double>(stretches));
    if (kept.size() <= most || stretches <= 1) return kept;
    stretches = std::max<std::size_t>(1, stretches * most / kept.size() * 19 / 20);
  }
}

// Seven digits of a long list's range are more than a figure shows, and halve its text.
List listed(const std::vector<double>& numbers) {
  if (numbers.size() <= 100) return {numbers.begin(), numbers.end()};
  const auto [low, high] = std::ranges::minmax(numbers);
  const double scale = std::pow(10, 6 - std::floor(std::log10(high - low)));
  List list;
  list.reserve(numbers.size());
  for (const double number : numbers) {
    const double rounded = std::round(number * scale) / scale;
    list.emplace_back(std::isfinite(rounded) ? rounded : number);
  }
  return list;
}

}  // namespace

Curves::Curves(Table labels, bool timed, Numbers places, const Named<Numbers>& values,
               std::size_t most)
    : labels_(std::move(labels)), timed_(timed), length_(values.begin()->value.size()) {
  std::vector<double> positions(places.empty() ? length_ : 0);
  std::iota(positions.begin(), positions.end(), 0.0);
  if (places.empty()) places = positions;
  const Indices kept = outline(places, values, most);
  const auto picked = [&kept](Numbers all) {
    std::vector<double> some;
    some.reserve(kept.size());
    for (const std::size_t index : kept) some.push_back(all[index]);
    return some;
  };
  places_ = picked(places);
  for (const auto& [name, numbers] : values) values_.set(name, picked(numbers));
}

Curves Curves::thinned(std::size_t most) const {
  Named<Numbers> values;
  for (const auto& [name, numbers] : values_) values.set(name, numbers);
  Curves fewer(labels_, timed_, places_, values, most);
  fewer.length_ = length_;
  return fewer;
}

Table Curves::table() const {
  Table table = labels_;
  table.set("timed", timed_);
  table.set("length", length_);
  table.set("along", listed(places_));
  for (const auto& [name, numbers] : values_) table.set(name, listed(numbers));
  return table;
}

}  // namespace chronofleet::detail
