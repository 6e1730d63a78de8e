#include "robot/sensors.hpp"

namespace chronofleet::detail::robot {
namespace {

// From the middle of `count`.
double centred(std::size_t i, std::size_t count) {
  return static_cast<double>(i) - static_cast<double>(count - 1) / 2;
}

// The base's height over a level grid that turns with its heading.
void scan_heights(const Observation& seen, const Rig& rig, std::span<float> out) {
  const Frame& base = rig.robot().frame(0);
  const Eigen::Rotation2Dd heading(std::atan2(base(1, 0), base(0, 0)));
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Eigen::Vector2d offset(centred(i / seen.shape[1], seen.shape[0]),
                                 centred(i % seen.shape[1], seen.shape[1]));
    const Eigen::Vector2d place = base.translation().head<2>() + seen.spacing * (heading * offset);
    out[i] =
        static_cast<float>(base.translation().z() - rig.terrain().height(place.x(), place.y()));
  }
}

// Along the camera's axis, as depth cameras give it.
void take_depths(const Observation& seen, const Rig& rig, std::span<float> out) {
  const Frame camera = rig.robot().frame(0) * Eigen::Translation3d(seen.position) *
                       Eigen::AngleAxisd(seen.pitch, Vector::UnitY());
  const std::size_t height = seen.shape[0], width = seen.shape[1];
  const double pixel = 2 * std::tan(seen.field_of_view / 2) / static_cast<double>(width);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Vector aim(1, -pixel * centred(i % width, width), -pixel * centred(i / width, height));
    const double distance = rig.terrain().distance_along(
        camera.translation(), camera.linear() * aim.normalized(), seen.range * aim.norm());
    out[i] = static_cast<float>(distance / aim.norm());
  }
}

}  // namespace

void sense(const Observation& seen, const RobotFile& file, const Settings& settings, const Rig& rig,
           const Memory& memory, std::span<float> out) {
  const Articulation& robot = rig.robot();
  const auto to_own = robot.frame(0).linear().transpose();
  const Vector velocity = robot.velocity_at(0, robot.base);
  const auto put = [&out](const auto& values) {
    Eigen::Map<Eigen::VectorXf>(out.data(), std::ssize(out)) = values.template cast<float>();
  };
  switch (seen.sense) {
    case Sense::joint_positions:
      return put(robot.positions);
    case Sense::joint_offsets:
      return put(robot.positions - file.stance);
    case Sense::joint_velocities:
      return put(robot.speeds.head(robot.joints()));
    case Sense::joint_torques:
      return put(rig.torques());
    case Sense::last_action:
      return put(VectorXd::Map(memory.action.data(), std::ssize(out)));
    case Sense::command:
      return put(Vector(settings.command_x, settings.command_y, settings.command_yaw));
    case Sense::gravity:
      return put(to_own * rig.down());
    case Sense::angular_velocity:
      return put(to_own * robot.spin(0));
    case Sense::linear_velocity:
      return put(to_own * velocity);
    case Sense::linear_acceleration: {
      const double rate = memory.elapsed > 0 ? 1 / memory.elapsed : 0;
      return put(to_own * (rate * (velocity - memory.velocity) - rig.gravity()));
    }
    case Sense::base_position:
      return put(robot.base);
    case Sense::orientation:
      return put(Eigen::Vector4d(robot.turn.w(), robot.turn.x(), robot.turn.y(), robot.turn.z()));
    case Sense::contacts:
      for (std::size_t i = 0; i < out.size(); ++i) out[i] = rig.impulses()[i].z() > 0 ? 1 : 0;
      return;
    case Sense::height_scan:
      return scan_heights(seen, rig, out);
    case Sense::depth:
      return take_depths(seen, rig, out);
  }
}

}  // namespace chronofleet::detail::robot
