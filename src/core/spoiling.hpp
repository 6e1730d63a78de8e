#pragma once

namespace chronofleet::detail {

/// Says that this process is of no more use, as after a fault of its GPU. A worker is then replaced
/// when its trial ends, whatever the model has made of the error.
void spoil_process();
[[nodiscard]] bool process_is_spoilt();

}  // namespace chronofleet::detail
