#include "report/page_data.hpp"

#include <algorithm>
#include <chronofleet/text.hpp>

#include "core/thinning.hpp"
#include "report/causes.hpp"
#include "report/encoding.hpp"

namespace chronofleet::detail {
namespace {

constexpr std::size_t most_data_bytes = 1'500'000;
constexpr std::size_t fewest_points = 250;
constexpr std::size_t longest_entry = 4000;

constexpr std::ptrdiff_t most_outliers = 20;

// A long text's start and its end, since a traceback has its cause last.
std::string abridged(const std::string& text, std::size_t most = longest_entry) {
  if (text.size() <= most) return text;
  return text.substr(0, most / 2) + " [...] " + text.substr(text.size() - most / 2);
}

List failures_of(const Table& summary) {
  List failures;
  for (const Value& entry : summary.at("failures").list()) {
    Table failure = entry.table();
    const std::string cause = cause_of(failure.at("error").text(), failure.at("log").text());
    failure.set("cause", abridged(cause, 300));
    failure.set("kind", kind_of_cause(cause));
    failure.set("error", abridged(failure.at("error").text()));
    failures.emplace_back(std::move(failure));
  }
  return failures;
}

// Copies parts of the page, with at most so many points and outputs.
class Excerpt {
 public:
  Excerpt(std::size_t points, std::size_t outputs) : points_(points), outputs_(outputs) {}

  // The most outputs that any part had.
  [[nodiscard]] std::size_t widest() const { return widest_; }

  // For lists of trials or draws. Those of one length keep the same entries, so pairs stay pairs.
  [[nodiscard]] Value sampled(const Value& value) const {
    if (value.is_text()) return abridged(value.text());
    if (value.is_table()) {
      Table table;
      for (const auto& [name, entry] : value.table()) table.set(name, sampled(entry));
      return table;
    }
    if (!value.is_list()) return value;
    List list;
    for (const Value& entry : evenly_thinned(value.list(), points_)) list.push_back(sampled(entry));
    return list;
  }

  Value first_outputs(const Value& by_name) {
    if (!by_name.is_table()) return by_name;
    widest_ = std::max(widest_, by_name.table().size());
    Table table;
    for (const auto& [name, entry] : by_name.table()) {
      if (table.size() < outputs_) table.set(name, entry);
    }
    return table;
  }

  // The runs of one output follow each other, and count as one.
  List curves(const std::vector<Curves>& all) {
    List list;
    std::size_t outputs = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Table& labels = all[i].labels();
      if (i == 0 || !labels.contains("trial") ||
          labels.at("output") != all[i - 1].labels().at("output"))
        ++outputs;
      if (outputs <= outputs_) list.emplace_back(all[i].thinned(points_).table());
    }
    widest_ = std::max(widest_, outputs);
    return list;
  }

  // Only what the scripts read: the rest may be of any size.
  Table summary(const Table& whole) {
    Table kept{{"failures", failures_of(whole)}, {"pareto", whole.contains("pareto")}};
    for (const char* key :
         {"workflow", "model", "stop_reason", "wall_seconds", "counts", "search", "design", "kind",
          "metric", "objectives", "fidelity", "time_shift", "offsets"}) {
      if (const Value* value = whole.find(key)) kept.set(key, sampled(*value));
    }
    for (const char* key :
         {"stats", "bands", "first", "first_ci", "total", "total_ci", "validation"}) {
      if (const Value* value = whole.find(key)) kept.set(key, first_outputs(*value));
    }
    if (const Value* outliers = whole.find("outliers")) {
      const List& all = outliers->list();
      kept.set("outliers",
               List(all.begin(), all.begin() + std::min(std::ssize(all), most_outliers)));
      kept.set("outlier_count", all.size());
    }
    if (const Value* pairs = whole.find("held_out"))
      kept.set("held_out", sampled(first_outputs(*pairs)));
    return kept;
  }

 private:
  std::size_t points_;
  std::size_t outputs_;
  std::size_t widest_ = 0;
};

}  // namespace

std::string page_data(Page& page) {
  for (std::size_t points = Curves::most_points, outputs = 1000;;) {
    Excerpt excerpt(points, outputs);
    Table data = excerpt.sampled(page.data).table();
    data.set("summary", excerpt.summary(page.result.summary));
    Table figures;
    for (const auto& [name, by_name] : page.figures.samples)
      figures.set(name, excerpt.sampled(excerpt.first_outputs(by_name)));
    for (const auto& [name, curves] : page.figures.curves)
      figures.set(name, excerpt.curves(curves));
    data.set("figures", page.hide(figures));
    data.set("figures_left_out", excerpt.widest() > outputs);
    data.set("folder", page.result.dir.filename().string());
    data.set("version", version());
    data.set("more_pictures", describe_others(page.pictures));

    std::string json = inert_json(data);
    if (json.size() <= most_data_bytes || outputs == 0) return json;
    if (points > fewest_points) {
      points /= 2;
    } else {
      outputs = std::min(outputs, excerpt.widest()) * most_data_bytes / json.size() * 9 / 10;
    }
  }
}

}  // namespace chronofleet::detail
