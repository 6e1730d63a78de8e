#include <chronofleet/scm_terrain.hpp>
#include <map>

#include "soil/checks.hpp"
#include "soil/point_files.hpp"
#include "soil/scm/contact_law.hpp"

namespace chronofleet {

using namespace detail::soil;

class ScmTerrain::Solver {
 public:
  explicit Solver(const ScmOptions& options) : law(options), field(options) {}

  [[nodiscard]] RutNode surface_at(const Square& square) const {
    const Node node = field.look(square);
    const bool held = node.step == step;
    const double height = held ? node.pressed : node.rest;
    const Eigen::Array2d middle = field.middle_of(square);
    return {{middle.x(), middle.y(), height}, node.virgin - height, held ? node.pressure : 0};
  }

  // With two squares of untouched ground around each rut.
  [[nodiscard]] Points rut_surface() const {
    std::map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> indices;
    for (const Square& square : field.marked()) {
      for (std::int64_t k = 0; k < 25; ++k)
        indices[{square.x() + k / 5 - 2, square.y() + k % 5 - 2}];
    }
    Points points{.scalars = {{"depth", {}}, {"pressure", {}}}};
    const auto single = [](double value) { return static_cast<float>(value); };
    for (auto& [square, index] : indices) {
      index = static_cast<std::uint32_t>(points.positions.size());
      const auto [x, depth, pressure] = surface_at({square.first, square.second});
      points.positions.push_back({single(x[0]), single(x[1]), single(x[2])});
      points.scalars[0].second.push_back(single(depth));
      points.scalars[1].second.push_back(single(pressure));
    }
    for (const auto& [square, index] : indices) {
      const auto [i, j] = square;
      const std::array others{indices.find({i + 1, j}), indices.find({i + 1, j + 1}),
                              indices.find({i, j + 1})};
      if (std::ranges::count(others, indices.end()) == 0)
        points.quads.push_back({index, others[0]->second, others[1]->second, others[2]->second});
    }
    return points;
  }

  ContactLaw law;
  HeightField field;
  std::vector<Solid> solids;
  std::vector<CoupledBody> bodies;
  std::vector<BodyLoad> loads;
  // Kept for their memory.
  std::vector<Footprint> footprints;
  std::int64_t step = 0;
};

ScmTerrain::ScmTerrain(const ScmOptions& options) : solver_(std::make_unique<Solver>(options)) {}
ScmTerrain::ScmTerrain(ScmTerrain&& other) noexcept = default;
ScmTerrain& ScmTerrain::operator=(ScmTerrain&& other) noexcept = default;
ScmTerrain::~ScmTerrain() = default;

std::size_t ScmTerrain::add_body(const std::vector<SoilShape>& shapes, const BodyState& state) {
  Solver& s = *solver_;
  s.solids.push_back(Solid::body(shapes, state));
  s.bodies.emplace_back(s.field.spacing(), 9.81);
  s.loads.emplace_back();
  return s.solids.size() - 1;
}

void ScmTerrain::advance(double seconds, std::span<const BodyState> bodies) {
  Solver& s = *solver_;
  check_advance(seconds, bodies.size(), s.bodies.size());
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    // Chrono's demos have y up, and a body would then fall along the ground for ever.
    if (const Vector pull = to_vector(bodies[i].gravity.value_or(Vector3()));
        pull.z() >= 0 && !pull.isZero(0))
      throw InputError("gravity", "the system's does not point down. The terrain has z up.");
    s.solids[i].set_state(bodies[i]);
    s.bodies[i].begin(bodies[i]);
  }
  ++s.step;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const std::vector<Footprint::Group> groups = Footprint::groups_of(s.solids[i], s.field);
    s.footprints.resize(std::max(s.footprints.size(), groups.size()));
    for (std::size_t g = 0; g < groups.size(); ++g)
      s.footprints[g].take(groups[g], s.field, s.step);
    Wrench load;
    const double longest = s.law.press(std::span(s.footprints).first(groups.size()),
                                       {s.solids[i], s.bodies[i], seconds, s.step}, load);
    // From twice that, a spring throws a free body further at each step.
    s.bodies[i].end(seconds, load, longest,
                    seconds * std::sqrt(s.bodies[i].freedom()) > 2 * longest);
    s.loads[i] = load.as_load();
  }
}

std::span<const BodyLoad> ScmTerrain::body_loads() const { return solver_->loads; }

double ScmTerrain::stable_coupling(double mass, double area) const {
  return solver_->law.stable_coupling(mass, area);
}

double ScmTerrain::height(double x, double y) const {
  const Eigen::Array2d place = Eigen::Array2d(x, y) / solver_->field.spacing() - 0.5;
  if (!(place.abs() < 1e12).all()) return std::nan("");
  const Square low = place.floor().cast<std::int64_t>();
  const Eigen::Array2d part = place - place.floor();
  const auto along_y = [&](std::int64_t i) {
    return std::lerp(solver_->surface_at(low + Square(i, 0)).position[2],
                     solver_->surface_at(low + Square(i, 1)).position[2], part.y());
  };
  return std::lerp(along_y(0), along_y(1), part.x());
}

std::vector<RutNode> ScmTerrain::ruts() const {
  std::vector<RutNode> nodes;
  for (const Square& square : solver_->field.marked()) {
    if (const RutNode node = solver_->surface_at(square); node.depth > 0) nodes.push_back(node);
  }
  return nodes;
}

void ScmTerrain::write_ply(const std::filesystem::path& file) const {
  detail::soil::write_ply(solver_->rut_surface(), file);
}

void ScmTerrain::write_vtk(const std::filesystem::path& file) const {
  detail::soil::write_vtk(solver_->rut_surface(), file);
}

}  // namespace chronofleet
