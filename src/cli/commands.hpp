#pragma once

#include <chronofleet/value.hpp>
#include <cstdint>
#include <string>
#include <vector>

namespace chronofleet::cli {

enum ExitStatus : std::uint8_t { done = 0, no_result = 1, bad_input = 2, interrupted = 130 };

/// Whatever the command line gave; each command reads its own.
struct Arguments {
  /// A study file, a study's folder or a model.
  std::string subject;
  /// Values for "seed", "note", "trials" and the keys of [run].
  Table overrides;
  std::string out;
  bool resume = false;
  std::vector<std::string> retry;
  bool accept_model_change = false;
  bool json = false;
  bool watch = false;
  bool source = false;
  /// For `compare`.
  std::vector<std::string> folders;
  std::string format = "csv";
  std::int64_t trial = 0;
  std::string step;
  /// For `analyze`.
  Table question;
  std::vector<std::string> assignments;
};

/// From "name=value" words. Throws InputError.
Table parse_assignments(const std::vector<std::string>& assignments);

ExitStatus run_command(const Arguments& arguments);
ExitStatus resume_command(const Arguments& arguments);
ExitStatus status_command(const Arguments& arguments);
ExitStatus list_command(const Arguments& arguments);
ExitStatus compare_command(const Arguments& arguments);
ExitStatus analyze_command(const Arguments& arguments);
ExitStatus report_command(const Arguments& arguments);
ExitStatus export_command(const Arguments& arguments);
ExitStatus replay_command(const Arguments& arguments);
ExitStatus eval_command(const Arguments& arguments);
ExitStatus check_command(const Arguments& arguments);
ExitStatus models_command(const Arguments& arguments);

}  // namespace chronofleet::cli
