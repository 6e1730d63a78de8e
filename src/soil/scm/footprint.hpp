#pragma once

#include "soil/scm/height_field.hpp"
#include "soil/solid.hpp"

namespace chronofleet::detail::soil {

/// Where parts of a body that lie together press the ground, found by rays from below.
class Footprint {
 public:
  /// One square that the body presses.
  struct Touch {
    Node* node;
    Square square;
    /// On the body's underside, and the normal there, out of the body.
    Vector point, normal;
    /// The share of the square that it covers.
    double cover;
  };

  /// A part, and the first and last square that it may press.
  struct Reach {
    const Solid::Part* part;
    Square low, high;
  };
  /// Parts whose squares overlap, and a rectangle around them with a border of one.
  struct Group {
    std::vector<Reach> parts;
    Square low, high;
  };
  /// Of the parts that may reach the ground. Throws InputError if one is absurdly large.
  [[nodiscard]] static std::vector<Group> groups_of(const Solid& body, HeightField& field);

  /// `step` counts the field's steps.
  void take(const Group& group, HeightField& field, std::int64_t step);

  [[nodiscard]] const std::vector<Touch>& touches() const { return touches_; }
  /// Of the largest part: a wheel's axle.
  [[nodiscard]] const Vector& centre() const { return centre_; }
  /// One over Bekker's width b: the perimeter over twice the area.
  [[nodiscard]] double inverse_width() const;
  /// The shear that the last step left at a place, which is in spacings from the touch's node.
  [[nodiscard]] Eigen::Vector4d shear_near(const Touch& touch, const Eigen::Array2d& offset) const;

 private:
  struct Sample {
    Surface underside{HUGE_VAL, Vector::UnitZ()};
    /// The ground's height, where the middle's ray finds the body.
    double ground = -HUGE_VAL;
    double cover = 0;
    /// What the last step left, if that holds for the body's surface here.
    std::optional<Eigen::Vector4f> shear{};

    [[nodiscard]] bool sunk() const { return underside.distance < ground; }
  };

  [[nodiscard]] std::size_t place_of(const Square& square) const {
    return static_cast<std::size_t>((square.x() - low_.x()) * size_.y() + square.y() - low_.y());
  }
  void cast_middles(const Group& group, HeightField& field);
  /// The height above which a ray has passed the body's edge, if the square is on one.
  [[nodiscard]] std::optional<double> edge_at(const Square& square, bool all) const;
  [[nodiscard]] Touch sample_finely(const Group& group, Touch touch, double highest) const;

  double spacing_ = 0;
  Vector centre_;
  Square low_, size_;
  std::vector<Sample> samples_;
  std::vector<Touch> touches_;
};

}  // namespace chronofleet::detail::soil
