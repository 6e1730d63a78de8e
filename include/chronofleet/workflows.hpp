#pragma once

// The options of each workflow. Each field is the study file's key of the same name, and `trials`
// is always the budget of model runs. `workflow` is the name of the options' table.

#include <array>
#include <chronofleet/space.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace chronofleet {

enum class Rule : std::uint8_t { ls, mle, map };
constexpr auto names_of(Rule /*tag*/) {
  return std::to_array<std::string_view>({"ls", "mle", "map"});
}

enum class Loss : std::uint8_t { linear, huber, soft_l1, cauchy };
constexpr auto names_of(Loss /*tag*/) {
  return std::to_array<std::string_view>({"linear", "huber", "soft_l1", "cauchy"});
}
enum class NoiseModel : std::uint8_t { automatic, independent, autoregressive };
constexpr auto names_of(NoiseModel /*tag*/) {
  return std::to_array<std::string_view>({"auto", "independent", "autoregressive"});
}

/// One of several tests that are fitted together.
struct Experiment {
  std::string name{};
  /// Parameters that are fixed for this test.
  Table conditions{};
  /// As in EstimateOptions. From `sigma` on, each that is set replaces the study's.
  Table targets{};
  Value data{};
  Value sigma{};
  std::string along{};
  std::optional<List> window{};
  std::optional<List> time_shift{};
  std::optional<std::vector<std::string>> offsets{};
  std::optional<Loss> loss{};
  std::optional<NoiseModel> noise_model{};
  std::optional<bool> keep_outliers{};
};

/// Finds the parameters with which the outputs match measurements.
struct EstimateOptions {
  static constexpr std::string_view workflow = "estimate";

  /// A number or a list of numbers for each output. A list named "time" gives the others' times.
  Table targets{};
  /// In place of `targets`: a file with a column for each output, a table that says how to read
  /// one, or a list of either. docs/reference/data-files.md has the table's keys.
  Value data{};
  Rule rule = Rule::ls;
  /// The measurements' standard deviation: a number, or a table with an entry for each output.
  Value sigma{};
  std::string search = "auto";
  /// Tables of parameters to try first.
  List start{};
  /// Unset: 20 for each free parameter, and at least 50.
  std::optional<std::int64_t> trials{};
  /// In place of `targets` or `data`.
  std::vector<Experiment> experiments{};
  /// The output on which the model's histories are interpolated. Empty: its time, or else the
  /// monotonic array that no parameter changes.
  std::string along{};
  /// The two ends of the part of that to fit.
  List window{};
  /// The bounds on an unknown s, where data(t) = model(t - s).
  List time_shift{};
  /// Outputs whose sensors have an unknown zero.
  std::vector<std::string> offsets{};
  Loss loss = Loss::linear;
  NoiseModel noise_model = NoiseModel::automatic;
  /// Fits even the values that are plainly no measurements.
  bool keep_outliers = false;
  /// The folders of earlier studies of this model, whose runs cost nothing.
  std::vector<std::string> reuse{};
};

enum class Mode : std::uint8_t { min, max };
constexpr auto names_of(Mode /*tag*/) { return std::to_array<std::string_view>({"min", "max"}); }
enum class Scheduling : std::uint8_t { asha, hyperband };
constexpr auto names_of(Scheduling /*tag*/) {
  return std::to_array<std::string_view>({"asha", "hyperband"});
}

/// Stops trials whose reports lag behind those of others. Steps are those of `Trial::report`.
struct SchedulerOptions {
  Scheduling kind = Scheduling::asha;
  /// The first step at which a trial may be stopped. Unset: max_step / factor^3.
  std::optional<double> min_step{};
  /// Unset: the last step of the first trial that runs to its end.
  std::optional<double> max_step{};
  /// One trial in this many passes each rung, and the next rung is this many times further on.
  double factor = 3;
};

/// A parameter that trades the model's accuracy for its cost, such as its time step.
struct FidelityOptions {
  std::string parameter{};
  /// Its values, from the cheapest to the one that the answer is for.
  List levels{};
  /// What a run costs at each level, in any one unit.
  List costs{};
};

/// Finds the parameters with the best objective.
struct OptimizeOptions {
  static constexpr std::string_view workflow = "optimize";

  /// An output's name, or a formula of outputs and parameters. Empty: the model's only number.
  std::string objective{};
  Mode mode = Mode::min;
  /// Comparisons of outputs that the best trial must meet, such as "tilt < 0.26".
  std::vector<std::string> limits{};
  std::string search = "auto";
  std::optional<SchedulerOptions> scheduler{};
  /// Tables of parameters to try first.
  List start{};
  /// Unset: 20 for each free parameter, and at least 50.
  std::optional<std::int64_t> trials{};
  /// In place of `objective`: "min" or "max" for each of several outputs or formulas.
  Table objectives{};
  std::optional<FidelityOptions> fidelity{};
  /// The folders of earlier studies of this model, whose runs cost nothing.
  std::vector<std::string> reuse{};
};

enum class Design : std::uint8_t { factorial, lhs, sobol };
constexpr auto names_of(Design /*tag*/) {
  return std::to_array<std::string_view>({"factorial", "lhs", "sobol"});
}

/// Runs a design of experiments.
struct DoeOptions {
  static constexpr std::string_view workflow = "doe";

  /// Unset: factorial, or lhs if `trials` is given and `levels` is not.
  std::optional<Design> design{};
  /// The size of an lhs or sobol design. It cuts a factorial design or a list of cases short.
  std::optional<std::int64_t> trials{};
  /// For factorial: a count for every range, or a table of counts by parameter.
  Value levels{};
  /// In place of a design: a file, a table that says how to read one, or a list of cases.
  Value cases{};
  /// The folders of earlier studies of this model, whose runs cost nothing.
  std::vector<std::string> reuse{};
};

enum class Sampling : std::uint8_t { random, lhs, sobol };
constexpr auto names_of(Sampling /*tag*/) {
  return std::to_array<std::string_view>({"random", "lhs", "sobol"});
}

/// Finds how the outputs scatter when the parameters follow their distributions.
struct UqOptions {
  static constexpr std::string_view workflow = "uq";

  Sampling design = Sampling::sobol;
  /// Comparisons of outputs, such as "tilt < 0.26", whose chance of being met is wanted.
  std::vector<std::string> limits{};
  /// Probabilities between 0 and 1. Empty: the usual ones.
  List quantiles{};
  /// Stops the study early, once the 95% intervals are this narrow. docs/guide/uq.md has the forms.
  Value precision{};
  std::optional<FidelityOptions> fidelity{};
  std::optional<std::int64_t> trials{};
  /// The ascending output on which the runs' histories are compared. Empty: their time.
  std::string along{};
  /// Spearman's rank correlations: a list of two names and a number for each pair.
  List correlation{};
  /// The folder of a calibration, or a file as `cases` takes it. Each row is a joint value of the
  /// parameters that it names.
  Value draws{};
  /// The folders of earlier studies of this model, whose runs cost nothing.
  std::vector<std::string> reuse{};
};

enum class SurrogateKind : std::uint8_t { gp, pce, nn };
constexpr auto names_of(SurrogateKind /*tag*/) {
  return std::to_array<std::string_view>({"gp", "pce", "nn"});
}

/// Finds each parameter's share in the variance of each output: Sobol's indices.
struct SensitivityOptions {
  static constexpr std::string_view workflow = "sensitivity";

  /// For a costly model: true, or a kind of surrogate, to take the indices from one.
  Value surrogate{};
  std::optional<std::int64_t> trials{};
  /// These four are as in UqOptions. Parameters that depend on each other share one index.
  std::string along{};
  List correlation{};
  Value draws{};
  std::vector<std::string> reuse{};
};

/// Fits a fast stand-in for the model.
struct SurrogateOptions {
  static constexpr std::string_view workflow = "surrogate";

  SurrogateKind kind = SurrogateKind::gp;
  /// Samples where the surrogate is least sure.
  bool adaptive = false;
  /// The outputs to fit. Empty: all.
  std::vector<std::string> outputs{};
  /// The folder of a stored study, whose trials it trains on.
  std::string data{};
  std::optional<std::int64_t> trials{};
  /// These two are as in UqOptions.
  std::string along{};
  std::vector<std::string> reuse{};

  /// The study then needs no `model`.
  [[nodiscard]] bool brings_model() const { return !data.empty(); }
};

/// Finds the posterior of the parameters, whose distributions are the priors.
struct CalibrateOptions {
  static constexpr std::string_view workflow = "calibrate";

  /// These four are as in EstimateOptions. Without `sigma`, the noise is estimated too.
  Table targets{};
  Value data{};
  std::vector<Experiment> experiments{};
  Value sigma{};
  /// In place of targets: an output's name or a formula. The log-likelihood is -misfit / 2 sigma^2.
  std::string misfit{};
  /// Unset: 1000 for each free parameter and experiment.
  std::optional<std::int64_t> trials{};
  /// These too are as in EstimateOptions.
  std::string along{};
  List window{};
  List time_shift{};
  std::vector<std::string> offsets{};
  Loss loss = Loss::linear;
  NoiseModel noise_model = NoiseModel::automatic;
  bool keep_outliers = false;
};

/// Finds the design that does best over an ensemble of uncertain conditions.
struct RobustOptions {
  static constexpr std::string_view workflow = "robust";

  /// These five are as in OptimizeOptions. Without `chance`, a design meets a limit if all of its
  /// runs do.
  std::string objective{};
  Mode mode = Mode::min;
  std::vector<std::string> limits{};
  std::string search = "auto";
  List start{};
  /// The parameters that the designer cannot choose.
  Space uncertain{};
  /// Runs for each design. Unset: from 8 to 64, to suit the budget.
  std::optional<std::int64_t> samples{};
  /// A formula of the objective's statistics over them, such as "mean + 2 * std", "p95" or
  /// "cvar90".
  std::string metric = "mean";
  /// Runs of the winner on fresh samples, which count among the trials. Unset: about a tenth.
  std::optional<std::int64_t> check{};
  std::optional<std::int64_t> trials{};
  /// The probability with which all the limits must hold. `check` is then the most runs for each
  /// attempt to confirm that.
  std::optional<double> chance{};
  /// As in OptimizeOptions. The metric is taken of each.
  Table objectives{};
  /// These three are as in UqOptions, the first two for the `uncertain` parameters.
  List correlation{};
  Value draws{};
  std::vector<std::string> reuse{};
};

enum class ReliabilityMethod : std::uint8_t { automatic, form, monte_carlo };
constexpr auto names_of(ReliabilityMethod /*tag*/) {
  return std::to_array<std::string_view>({"auto", "form", "monte_carlo"});
}

/// Finds the chance, however small, that a limit is missed when the parameters follow their
/// distributions.
struct ReliabilityOptions {
  static constexpr std::string_view workflow = "reliability";
  /// Comparisons of outputs, such as "tilt < 0.26". A miss of any is a failure.
  std::vector<std::string> limits{};
  ReliabilityMethod method = ReliabilityMethod::automatic;
  /// Stops the study early, once half of the 95% interval is this share of the chance.
  double precision = 0.1;
  /// Unset: 2000.
  std::optional<std::int64_t> trials{};
  /// These three are as in UqOptions.
  List correlation{};
  Value draws{};
  std::vector<std::string> reuse{};
};

}  // namespace chronofleet
