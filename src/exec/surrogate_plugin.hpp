#pragma once

#include <chronofleet/model.hpp>

// What the engine and the plugin that runs saved surrogates agree on.

namespace chronofleet::detail {

/// The plugin's registry is one of these. `file` is for errors. Throws InputError.
using SurrogateOpener = std::unique_ptr<Model> (*)(const std::string& text,
                                                   const std::string& file);

/// Starts each line that a surrogate prints when it is used outside its training range. The line is
/// stored in the trial's log, where the summary finds it.
inline constexpr const char* surrogate_warning_mark = "Surrogate warning: ";

}  // namespace chronofleet::detail
