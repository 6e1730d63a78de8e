#include <console_bridge/console.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <urdf_parser/urdf_parser.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <map>
#include <mutex>
#include <pugixml.hpp>
#include <set>

#include "input/text_file.hpp"
#include "urdf/description.hpp"

namespace chronofleet::detail::robot {
namespace {

constexpr std::size_t most_links = 1000, most_moving = 200;

// urdfdom logs what it cannot read, and often goes on without it.
class Complaints final : public console_bridge::OutputHandler {
 public:
  Complaints() { console_bridge::useOutputHandler(this); }
  Complaints(const Complaints&) = delete;
  Complaints& operator=(const Complaints&) = delete;
  ~Complaints() override { console_bridge::restorePreviousOutputHandler(); }

  void log(const std::string& text, console_bridge::LogLevel level, const char* /*file*/,
           int /*line*/) override {
    if (level == console_bridge::CONSOLE_BRIDGE_LOG_ERROR) errors.push_back(text);
  }

  std::vector<std::string> errors;
};

Vector vector_of(const urdf::Vector3& v) { return {v.x, v.y, v.z}; }

Frame frame_of(const urdf::Pose& pose) {
  const urdf::Rotation& q = pose.rotation;
  return Eigen::Translation3d(vector_of(pose.position)) * Eigen::Quaterniond(q.w, q.x, q.y, q.z);
}

class UrdfReader {
 public:
  explicit UrdfReader(const std::filesystem::path& file)
      : file_(file), text_(read_text_file(file)) {
    outline();
    parse();
  }

  Description read() {
    urdf::LinkConstSharedPtr root = model_->getRoot();
    if (root->name == "world" && root->child_joints.size() == 1 &&
        root->child_joints[0]->type == urdf::Joint::FLOATING) {
      root = root->child_links[0];
    } else {
      found_.is_fixed = root->name == "world";
    }
    found_.bodies.push_back({root->name});
    add_link(*root, 0, Frame::Identity());
    for (const auto& [name, link] : model_->links_) {
      if (name != "world" && std::ranges::count(found_.links, name, &Link::name) == 0)
        throw refusal("link", name, "it is in a closed loop. Take out one of the loop's joints.");
    }
    if (found_.bodies.size() > most_moving + 1) {
      throw refusal("link", found_.bodies[most_moving + 1].name,
                    fmt::format("over {} links move. Fix some joints.", most_moving));
    }
    number_joints();
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::string place(std::ptrdiff_t offset) const {
    const auto end = text_.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text_));
    return fmt::format("{}:{}", file_.string(), 1 + std::count(text_.begin(), end, '\n'));
  }
  [[nodiscard]] InputError refusal(const char* kind, const std::string& name,
                                   std::string_view cause) const {
    const pugi::xml_node node = robot_.find_child_by_attribute(kind, "name", name.c_str());
    return InputError(
        fmt::format("{}: {} '{}': {}", place(node.offset_debug()), kind, name, cause));
  }

  // urdfdom keeps neither the order nor the lines, and is slow to refuse a huge file.
  void outline() {
    const pugi::xml_parse_result parsed =
        document_.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
    robot_ = document_.child("robot");
    if (!parsed) {
      const pugi::xml_node last = robot_.last_child();
      throw InputError(fmt::format(
          "{}: it is not XML ({}){}. Correct it.", place(parsed.offset), parsed.description(),
          last ? fmt::format(", in or after {} '{}'", last.name(), last.attribute("name").value())
               : ""));
    }
    std::size_t links = 0;
    std::set<std::string> children;
    for (const pugi::xml_node node : robot_.children()) {
      const std::string kind = node.name(), name = node.attribute("name").value();
      if (kind.starts_with("xacro:")) {
        throw InputError(fmt::format("{}: it has macros. Run xacro on it, and give the result.",
                                     place(node.offset_debug())));
      }
      if (kind == "link" && ++links > most_links)
        throw refusal("link", name, fmt::format("a robot has at most {} links.", most_links));
      if (kind != "joint") continue;
      order_.push_back(name);
      if (const std::string child = node.child("child").attribute("link").value();
          !child.empty() && !children.insert(child).second)
        throw refusal("link", child, "it has two parents, in a closed loop. Take out one joint.");
    }
  }

  void parse() {
    static std::mutex turn;
    const std::scoped_lock lock(turn);
    Complaints complaints;
    model_ = urdf::parseURDF(text_);
    std::vector<std::string>& errors = complaints.errors;
    if (model_)
      std::erase_if(errors, [](const auto& text) { return text.find("aterial") != text.npos; });
    if (model_ && errors.empty()) return;
    errors.resize(std::min<std::size_t>(errors.size(), 3));
    throw InputError(fmt::format("{}: it is no valid URDF: {:.600}. Correct it.", file_.string(),
                                 fmt::format("{}", fmt::join(errors, "; "))));
  }

  [[nodiscard]] Geometry geometry_of(const urdf::Link& link, const urdf::Geometry& given,
                                     const Frame& frame) const {
    using Kind = SoilShape::Kind;
    Geometry shape{link.name, Kind::mesh, Vector::Zero(), frame};
    if (const auto* sphere = dynamic_cast<const urdf::Sphere*>(&given)) {
      shape.kind = Kind::sphere;
      shape.size.setConstant(2 * sphere->radius);
    } else if (const auto* box = dynamic_cast<const urdf::Box*>(&given)) {
      shape.kind = Kind::box;
      shape.size = vector_of(box->dim);
    } else if (const auto* cylinder = dynamic_cast<const urdf::Cylinder*>(&given)) {
      shape.kind = Kind::cylinder;
      shape.size = {2 * cylinder->radius, 2 * cylinder->radius, cylinder->length};
    } else if (const auto* mesh = dynamic_cast<const urdf::Mesh*>(&given)) {
      shape.size = vector_of(mesh->scale);
      shape.file = find_file(mesh->filename, file_.parent_path());
    } else {
      throw refusal("link", link.name, "give it spheres, boxes, cylinders or meshes alone.");
    }
    if (!shape.size.allFinite() || !frame.matrix().allFinite() ||
        (shape.kind != Kind::mesh && shape.size.minCoeff() < 0))
      throw refusal("link", link.name, "a shape's size is below 0, or not finite. Correct it.");
    return shape;
  }

  [[nodiscard]] Inertia inertia_of(const urdf::Link& link) const {
    const urdf::Inertial& i = *link.inertial;
    const Inertia own{
        i.mass, Vector::Zero(),
        Eigen::Matrix3d{{i.ixx, i.ixy, i.ixz}, {i.ixy, i.iyy, i.iyz}, {i.ixz, i.iyz, i.izz}}};
    const double least =
        Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>().computeDirect(own.tensor).eigenvalues()[0];
    // Published files have such nonsense in parts too small to matter.
    constexpr double slack = 1e-7;
    if (!(i.mass >= 0 && std::isfinite(i.mass) && least >= -1e-6 * own.tensor.norm() - slack))
      throw refusal(
          "link", link.name,
          "its mass or a principal moment of inertia is below 0, or not finite. Correct it.");
    return own.placed(frame_of(i.origin));
  }

  [[nodiscard]] Joint joint_of(const urdf::Joint& given, const Frame& origin) const {
    const auto refuse = [&](const char* cause) { return refusal("joint", given.name, cause); };
    if (given.type == urdf::Joint::FLOATING || given.type == urdf::Joint::PLANAR)
      throw refuse("a floating or planar joint is not supported here. Make it of single joints.");
    Joint joint{given.name, given.type == urdf::Joint::PRISMATIC, origin, vector_of(given.axis)};
    if (!(joint.axis.norm() > 0) || !joint.axis.allFinite() || !origin.matrix().allFinite())
      throw refuse("its axis has no direction, or a number is not finite. Correct it.");
    joint.axis.normalize();
    if (const auto& limits = given.limits) {
      // Exporters write 0 for one that nobody gave.
      if (limits->effort > 0) joint.effort = limits->effort;
      if (limits->velocity > 0) joint.speed = limits->velocity;
      if (given.type != urdf::Joint::CONTINUOUS) {
        joint.lower = limits->lower;
        joint.upper = limits->upper;
      }
    }
    if (!(joint.lower < joint.upper) && !given.mimic)
      throw refuse("its limits leave it no room. Widen them, or make it continuous or fixed.");
    if (given.dynamics) {
      joint.damping = given.dynamics->damping;
      joint.friction = given.dynamics->friction;
    }
    if (!(joint.damping >= 0 && joint.friction >= 0))
      throw refuse("its damping or friction is below 0. Correct it.");
    return joint;
  }

  void add_link(const urdf::Link& link, std::size_t index, const Frame& frame) {
    found_.links.push_back({link.name, index, frame});
    Body& body = found_.bodies[index];
    if (link.inertial) body.inertia = body.inertia.with(inertia_of(link).placed(frame));
    for (const auto& part : link.collision_array)
      body.collisions.push_back(geometry_of(link, *part->geometry, frame * frame_of(part->origin)));
    for (const auto& part : link.visual_array) {
      body.visuals.push_back(geometry_of(link, *part->geometry, frame * frame_of(part->origin)));
      if (const auto& paint = part->material)
        body.visuals.back().colour = Vector(paint->color.r, paint->color.g, paint->color.b);
    }
    auto joints = link.child_joints;  // urdfdom has them by name, not as the file does.
    std::ranges::sort(joints, {},
                      [&](const auto& joint) { return std::ranges::find(order_, joint->name); });
    for (const auto& joint : joints) {
      const Frame origin = frame * frame_of(joint->parent_to_joint_origin_transform);
      const urdf::Link& child = *model_->getLink(joint->child_link_name);
      if (joint->type == urdf::Joint::FIXED) {
        add_link(child, index, origin);
        continue;
      }
      found_.bodies.push_back({child.name, index, joint_of(*joint, origin)});
      add_link(child, found_.bodies.size() - 1, Frame::Identity());
    }
  }

  void number_joints() {
    std::map<std::string, std::size_t> bodies;
    for (std::size_t i = 1; i < found_.bodies.size(); ++i) bodies[found_.bodies[i].joint.name] = i;
    std::map<std::string, Eigen::Index> coordinates;
    for (const std::string& name : order_) {
      if (!bodies.contains(name) || model_->getJoint(name)->mimic) continue;
      coordinates[name] = found_.coordinates();
      found_.moved.push_back(bodies[name]);
    }
    for (const auto& [name, index] : bodies) {
      Joint& joint = found_.bodies[index].joint;
      std::string leader = name;
      for (std::size_t steps = 0; !coordinates.contains(leader); ++steps) {
        if (!bodies.contains(leader) || steps > bodies.size())
          throw refusal("joint", name, "what it mimics is missing, fixed, or itself. Correct it.");
        const urdf::JointMimic& mimic = *model_->getJoint(leader)->mimic;
        joint.offset += joint.multiplier * mimic.offset;
        joint.multiplier *= mimic.multiplier;
        leader = mimic.joint_name;
      }
      joint.coordinate = coordinates[leader];
      if (leader != name) share_limits(joint, found_.bodies[bodies[leader]].joint);
    }
  }

  // Grippers' files often copy the leader's range to a joint that turns the other way. Limits that
  // leave the pair no room say nothing about it.
  static void share_limits(const Joint& mimic, Joint& leader) {
    if (mimic.multiplier == 0) return;
    const auto [low, high] = std::minmax({(mimic.lower - mimic.offset) / mimic.multiplier,
                                          (mimic.upper - mimic.offset) / mimic.multiplier});
    const double lower = std::max(low, leader.lower);
    const double upper = std::min(high, leader.upper);
    if (lower < upper) std::tie(leader.lower, leader.upper) = std::pair(lower, upper);
  }

  std::filesystem::path file_;
  std::string text_;
  pugi::xml_document document_;
  pugi::xml_node robot_;
  std::vector<std::string> order_;
  urdf::ModelInterfaceSharedPtr model_;
  Description found_;
};

}  // namespace

Description read_urdf(const std::filesystem::path& file) { return UrdfReader(file).read(); }

}  // namespace chronofleet::detail::robot
