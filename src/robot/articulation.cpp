#include "robot/articulation.hpp"

namespace chronofleet::detail::robot {

Articulation::Articulation(const Description& description, bool floats, double mass_scale,
                           double payload)
    : positions(VectorXd::Zero(description.coordinates())),
      speeds(VectorXd::Zero(description.coordinates() + (floats ? 6 : 0))),
      description_(description) {
  for (const Body& body : description.bodies) {
    const auto& [mass, centre, tensor] = body.inertia;
    placed_.push_back({{mass_scale * mass, centre, mass_scale * tensor}});
  }
  placed_[0].own.mass += payload;
}

void Articulation::displace(const Eigen::Ref<const VectorXd>& by) {
  positions += by.head(joints());
  if (!floats()) return;
  const Vector angle = by.segment<3>(joints());
  turn = (Eigen::AngleAxisd(angle.norm(), angle.normalized()) * turn).normalized();
  base += by.tail<3>();
}

void Articulation::place() {
  placed_[0].frame = Eigen::Translation3d(base) * turn;
  if (floats()) placed_[0].velocity = {speeds.segment<3>(joints()), speeds.tail<3>()};
  for (std::size_t i = 1; i < placed_.size(); ++i) {
    const Joint& joint = description_.bodies[i].joint;
    const Placed& parent = placed_[description_.bodies[i].parent];
    Placed& own = placed_[i];
    const double position = joint.offset + joint.multiplier * positions[joint.coordinate];
    const Eigen::Matrix3d axes = parent.frame.linear() * joint.origin.linear();
    const Vector axis = axes * joint.axis;
    const Vector pivot = parent.frame * joint.origin.translation();
    if (joint.slides) {
      own.frame.linear() = axes;
      own.frame.translation() = pivot + position * axis;
      own.axis = {Vector::Zero(), joint.multiplier * axis};
    } else {
      own.frame.linear() = axes * Eigen::AngleAxisd(position, joint.axis).matrix();
      own.frame.translation() = pivot;
      own.axis = {joint.multiplier * axis, joint.multiplier * (pivot - base).cross(axis)};
    }
    own.velocity = parent.velocity;
    own.velocity.add(own.axis, speeds[joint.coordinate]);
  }
}

void Articulation::add_load(std::size_t body, const Vector& point, const Vector& force,
                            const Vector& torque, VectorXd& to) const {
  const Spatial load{torque + (point - base).cross(force), force};
  for (; body != 0; body = description_.bodies[body].parent)
    to[description_.bodies[body].joint.coordinate] += placed_[body].axis.dot(load);
  if (!floats()) return;
  to.segment<3>(joints()) += load.angular;
  to.tail<3>() += load.linear;
}

void Articulation::find_dynamics(const Vector& gravity, Eigen::MatrixXd& mass, VectorXd& force) {
  const std::vector<Body>& bodies = description_.bodies;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Placed& own = placed_[i];
    const auto& [spin, velocity] = own.velocity;
    if (i == 0) {
      own.acceleration = {Vector::Zero(), -spin.cross(velocity) - gravity};
    } else {
      own.acceleration = placed_[bodies[i].parent].acceleration;
      own.acceleration.add({spin.cross(own.axis.angular),
                            spin.cross(own.axis.linear) + velocity.cross(own.axis.angular)},
                           speeds[bodies[i].joint.coordinate]);
    }
    const Inertia inertia = own.own.placed(own.frame);
    own.inertia = {inertia.mass, inertia.mass * (inertia.centre - base), inertia.about(base)};
    const Spatial momentum = own.inertia * own.velocity;
    own.force = own.inertia * own.acceleration;
    own.force.add({spin.cross(momentum.angular) + velocity.cross(momentum.linear),
                   spin.cross(momentum.linear)});
  }

  const Index n = joints();
  mass.setZero(speeds.size(), speeds.size());
  force.setZero(speeds.size());
  for (std::size_t i = bodies.size() - 1; i > 0; --i) {
    const Placed& own = placed_[i];
    const Index k = bodies[i].joint.coordinate;
    force[k] -= own.axis.dot(own.force);
    const Spatial momentum = own.inertia * own.axis;
    mass(k, k) += own.axis.dot(momentum);
    for (std::size_t j = bodies[i].parent; j != 0; j = bodies[j].parent) {
      const double entry = placed_[j].axis.dot(momentum);
      mass(k, bodies[j].joint.coordinate) += entry;
      mass(bodies[j].joint.coordinate, k) += entry;
    }
    if (floats()) {
      mass.block<3, 1>(n, k) += momentum.angular;
      mass.block<3, 1>(n + 3, k) += momentum.linear;
    }
    Placed& parent = placed_[bodies[i].parent];
    parent.force.add(own.force);
    parent.inertia.mass += own.inertia.mass;
    parent.inertia.moment += own.inertia.moment;
    parent.inertia.tensor += own.inertia.tensor;
  }
  if (!floats()) return;
  const auto& [total, moment, tensor] = placed_[0].inertia;
  mass.block<3, 3>(n, n) = tensor;
  mass.block<3, 3>(n, n + 3) = moment.asSkewSymmetric();
  mass.block<3, 3>(n + 3, n) = -mass.block<3, 3>(n, n + 3);
  mass.diagonal().tail<3>().setConstant(total);
  mass.topRightCorner(n, 6) = mass.bottomLeftCorner(6, n).transpose();
  force.segment<3>(n) = -placed_[0].force.angular;
  force.tail<3>() = -placed_[0].force.linear;
}

}  // namespace chronofleet::detail::robot
