#pragma once

#include <chronofleet/scm_terrain.hpp>
#include <unordered_map>

#include "soil/shape.hpp"

namespace chronofleet::detail::soil {

/// The middle of one square of the grid.
struct Node {
  /// Heights: untouched, with no load on it, and under the body that last pressed it.
  double virgin = 0, rest = 0, pressed = 0;
  double pressure = 0, viscous_pressure = 0;
  /// As shares of the strength: the shear stress, along the slip, and then the peak of its size.
  Eigen::Vector4f shear = Eigen::Vector4f::Zero();
  /// Of the untouched ground: its gradient, and the cosine of its slope.
  Eigen::Vector2f gradient = Eigen::Vector2f::Zero();
  float cosine = 1;
  /// The step in which it was last pressed.
  std::int64_t step = -2;
};

/// Square i, j has its corner at i and j spacings from the origin.
using Square = Eigen::Array<std::int64_t, 2, 1>;

/// An endless grid. It holds tiles of nodes, which are made when they are first asked for.
class HeightField {
 public:
  explicit HeightField(const ScmOptions& options)
      : spacing_(options.spacing), heights_(options.heights) {}

  [[nodiscard]] double spacing() const { return spacing_; }
  /// No node from `low` to `high` is higher.
  [[nodiscard]] double ceiling(const Square& low, const Square& high);
  [[nodiscard]] Square square_at(const Eigen::Array2d& place) const {
    return (place / spacing_).floor().cast<std::int64_t>();
  }
  [[nodiscard]] Eigen::Array2d middle_of(const Square& square) const {
    return (square.cast<double>() + 0.5) * spacing_;
  }

  /// It stays where it is for as long as the field does.
  [[nodiscard]] Node& at(const Square& square) {
    const Key key = key_of(square);
    if (last_ == nullptr || key != last_key_) fetch(key);
    return last_->nodes[place_in_tile(square)];
  }
  /// A copy, which makes no tile.
  [[nodiscard]] Node look(const Square& square) const;
  /// Those whose nodes have been pressed, by x and then by y.
  [[nodiscard]] std::vector<Square> marked() const;

 private:
  static constexpr std::int64_t side = 8;
  struct Tile {
    std::array<Node, side * side> nodes;
    double top = -HUGE_VAL;
  };
  using Key = std::pair<std::int64_t, std::int64_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return static_cast<std::size_t>(key.first) * 1'000'003 + static_cast<std::size_t>(key.second);
    }
  };

  static std::int64_t within(std::int64_t index) { return (index % side + side) % side; }
  /// The tile's first square.
  static Key key_of(const Square& square) {
    return {square.x() - within(square.x()), square.y() - within(square.y())};
  }
  static std::size_t place_in_tile(const Square& square) {
    return static_cast<std::size_t>(within(square.x()) * side + within(square.y()));
  }
  [[nodiscard]] double virgin_at(const Square& square) const;
  void fetch(const Key& key);

  double spacing_;
  std::function<double(double, double)> heights_;
  std::unordered_map<Key, Tile, Hash> tiles_;
  Key last_key_;
  Tile* last_ = nullptr;
};

}  // namespace chronofleet::detail::soil
