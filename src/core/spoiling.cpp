#include "core/spoiling.hpp"

#include <atomic>

namespace chronofleet::detail {
namespace {

std::atomic<bool> spoilt = false;

}  // namespace

void spoil_process() { spoilt = true; }
bool process_is_spoilt() { return spoilt; }

}  // namespace chronofleet::detail
