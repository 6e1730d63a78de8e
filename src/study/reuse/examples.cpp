#include "study/reuse/examples.hpp"

#include <fmt/format.h>

#include <cstring>

#include "core/json.hpp"
#include "core/random.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {
namespace {

constexpr std::size_t most_examples = 20'000;
constexpr std::size_t most_numbers = 10'000'000;

std::size_t numbers_in(const Example& example) {
  std::size_t count = 0;
  for (const auto& output : example.outputs) {
    const auto* array = std::get_if<Series>(&output.value);
    count += array != nullptr ? array->size() : 1;
  }
  return count;
}

}  // namespace

void Examples::add(const TrialRecord& trial) {
  ++offered_;
  const std::uint64_t lot = mix(static_cast<std::uint64_t>(trial.number));
  if (lot >= lowest_dropped_) return;
  Example example{trial.number, trial.point, trial.params};
  const std::string clock = clock_of(trial.outputs, along_);
  for (const auto& [name, output] : trial.outputs) {
    if (outputs_.empty() || name == clock || std::ranges::count(outputs_, name) > 0)
      example.outputs.set(name, output);
  }
  numbers_ += numbers_in(example);
  by_lot_.emplace(lot, std::move(example));
  while (by_lot_.size() > most_examples || (numbers_ > most_numbers && by_lot_.size() > 200)) {
    const auto dropped = by_lot_.extract(std::prev(by_lot_.end()));
    lowest_dropped_ = dropped.key();
    numbers_ -= numbers_in(dropped.mapped());
  }
}

std::vector<Example> Examples::in_order() const {
  std::vector<Example> examples;
  examples.reserve(by_lot_.size());
  for (const auto& entry : by_lot_) examples.push_back(entry.second);
  std::ranges::sort(examples, {}, &Example::number);
  return examples;
}

// A line of JSON, in which an array is a list of its length, and then the arrays' doubles.
std::string write_examples(const StoredExamples& stored) {
  List trials;
  std::string arrays;
  for (const Example& example : stored.examples) {
    Table outputs;
    for (const auto& [name, output] : example.outputs) {
      const auto* array = std::get_if<Series>(&output);
      outputs.set(name, array != nullptr ? Value(List{array->size()}) : to_value(output));
      if (array != nullptr && !array->empty())
        arrays.append(reinterpret_cast<const char*>(array->data()), array->size() * sizeof(double));
    }
    trials.emplace_back(Table{{"trial", example.number},
                              {"point", example.point},
                              {"params", example.params},
                              {"outputs", std::move(outputs)}});
  }
  const Table head{{"crowded", stored.crowded},
                   {"fingerprints", List(stored.fingerprints.begin(), stored.fingerprints.end())},
                   {"warnings", List(stored.warnings.begin(), stored.warnings.end())},
                   {"trials", std::move(trials)}};
  return to_json(head) + "\n" + arrays;
}

StoredExamples read_examples(std::string_view bytes) {
  const Value document = parse_json(bytes.substr(0, bytes.find('\n')));
  const Table& head = document.table();
  bytes.remove_prefix(bytes.find('\n') + 1);
  StoredExamples stored{.crowded = head.at("crowded").boolean()};
  for (const Value& text : head.at("fingerprints").list()) stored.fingerprints.insert(text.text());
  for (const Value& text : head.at("warnings").list()) stored.warnings.push_back(text.text());
  for (const Value& entry : head.at("trials").list()) {
    const Table& trial = entry.table();
    Example example{trial.at("trial").integer(), trial.at("point").integer(),
                    trial.at("params").table()};
    for (const auto& [name, output] : trial.at("outputs").table()) {
      if (!output.is_list()) {
        example.outputs.set(name, output.number());
        continue;
      }
      const auto length = static_cast<std::size_t>(output.list().at(0).integer());
      if (length > bytes.size() / sizeof(double))
        throw StoreError("the study's copy of its data is cut short. Restore it from a copy.");
      Series array(length);
      if (length > 0) std::memcpy(array.data(), bytes.data(), length * sizeof(double));
      bytes.remove_prefix(length * sizeof(double));
      example.outputs.set(name, std::move(array));
    }
    stored.examples.push_back(std::move(example));
  }
  return stored;
}

void take_code(Plan& plan) {
  if (!plan.code_source) return;
  const auto& [folder, begun] = *plan.code_source;
  try {
    plan.study.model.pickle = StoreReader(folder, begun).meta("pickle").value_or("");
  } catch (const InputError&) {
    throw InputError(fmt::format(
        "new trials need the model's code, which is stored with the study that was in {}. Put that "
        "back, or give the model: cf.resume(dir, trials=..., model=...).",
        folder.string()));
  }
  plan.code_source.reset();
}

}  // namespace chronofleet::detail
