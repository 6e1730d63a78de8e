#pragma once

#include <chronofleet/value.hpp>

#include "analysis/reliability/tangent.hpp"

namespace chronofleet::detail {

/// One search for a design point, the most likely point of a region of failure: Hasofer and Lind's
/// (1974) and Rackwitz and Fiessler's (1978) iteration, on tangents that are fitted to runs.
struct DesignPointSearch {
  /// It is `stuck` in noise, and `lost` with no boundary in reach.
  enum class State : std::uint8_t { active, converged, stuck, repeated, lost };

  std::size_t limit = 0;
  Vector start{};
  State state = State::active;
  /// The next runs are so many, and so widely spread about the centre.
  Vector centre{};
  double spread = 0;
  std::size_t size = 0;
  int iterations = 0;
  /// The latest step in full, and the share of it that was taken. Empty after a move to a corner.
  Vector step{};
  double damping = 1;
  /// Negative if the origin fails.
  double sign = 1;
  /// It goes by which runs fail, since the margin's slope led away from the region of its start.
  bool signs_only = false;
  /// The latest tangents that bound its region. With several, the centre is their corner.
  std::vector<Tangent> faces{};

  [[nodiscard]] static DesignPointSearch from(std::size_t limit, const Vector& start);
  [[nodiscard]] static DesignPointSearch read(const Table& table);
  [[nodiscard]] Table to_table() const;

  /// True if its centre is worth sampling about.
  [[nodiscard]] bool found() const { return state == State::converged || state == State::stuck; }
  [[nodiscard]] double index() const { return sign * centre.norm(); }
  /// How far a point lies beyond its tangent.
  [[nodiscard]] double depth(const Vector& scores) const {
    return sign * centre.normalized().dot(scores) - index();
  }
};
using DesignPointSearches = std::vector<DesignPointSearch>;

/// Moves each active search, once the runs about its centre have ended.
void advance_searches(DesignPointSearches& searches, const ScoredRuns& runs);

/// The least index among those that have converged. Infinite if none has.
[[nodiscard]] double nearest_index(const DesignPointSearches& searches);

/// The failed runs that lie in no region that has been found, the nearest to the origin first.
[[nodiscard]] std::vector<std::size_t> unexplained_failures(const DesignPointSearches& searches,
                                                            const ScoredRuns& runs);

/// True if searches from such runs have mostly led to regions that were not known.
[[nodiscard]] bool searches_discover(const DesignPointSearches& searches);

/// Starts searches from a few such runs, in different directions.
void start_searches(DesignPointSearches& searches, const ScoredRuns& runs);

}  // namespace chronofleet::detail
