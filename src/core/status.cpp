#include "core/status.hpp"

#include "core/names.hpp"

namespace chronofleet {

std::string_view to_string(Status status) {
  return detail::status_names.at(static_cast<std::size_t>(status));
}

Status parse_status(std::string_view name) {
  return detail::parse_name<Status>(name, detail::status_names, "status");
}

}  // namespace chronofleet
