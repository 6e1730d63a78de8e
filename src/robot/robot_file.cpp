#include "robot/robot_file.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <map>
#include <numeric>
#include <ranges>

#include "core/expression.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "input/text_file.hpp"
#include "input/toml_file.hpp"
#include "robot/signals.hpp"

namespace chronofleet::detail::robot {
namespace {

using Names = std::vector<std::string>;

constexpr std::array sense_names{"joint_positions",
                                 "joint_offsets",
                                 "joint_velocities",
                                 "joint_torques",
                                 "last_action",
                                 "command",
                                 "gravity",
                                 "angular_velocity",
                                 "linear_velocity",
                                 "linear_acceleration",
                                 "base_position",
                                 "orientation",
                                 "contacts",
                                 "height_scan",
                                 "depth"};

// A table of the file. Its errors have the whole path of a key, by which its line is found.
class Section {
 public:
  Section(const Value* value, std::string path) : path_(std::move(path)) {
    if (value != nullptr && !value->is_table()) throw InputError(path_, "it must be a table.");
    if (value != nullptr) table_ = value->table();
  }

  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] std::string path(const std::string& key) const {
    return path_.empty() ? key : path_ + "." + key;
  }
  [[nodiscard]] InputError refusal(const std::string& key, const std::string& cause) const {
    return {path(key), cause};
  }

  const Value* find(const std::string& key) {
    if (std::ranges::count(known_, key) == 0) known_.push_back(key);
    return table_.find(key);
  }
  Section section(const std::string& key) { return {find(key), path(key)}; }

  std::optional<double> number(const std::string& key, double least = -1e300, double most = 1e300) {
    const Value* value = find(key);
    if (value == nullptr) return std::nullopt;
    return checked(key, *value, least, most);
  }
  std::optional<std::int64_t> count(const std::string& key, double most) {
    const auto value = number(key, 1, most);
    if (value && *value != std::floor(*value)) throw refusal(key, "it must be a whole number.");
    return value ? std::optional(std::llround(*value)) : std::nullopt;
  }
  // One number stands for all.
  std::vector<double> numbers(const std::string& key, std::size_t size, double fallback) {
    const Value* value = find(key);
    if (value == nullptr || !value->is_list())
      return std::vector(size, value != nullptr ? checked(key, *value, -1e300, 1e300) : fallback);
    if (value->list().size() != size) throw refusal(key, fmt::format("it needs {} numbers.", size));
    std::vector<double> all;
    for (const Value& one : value->list()) all.push_back(checked(key, one, -1e300, 1e300));
    return all;
  }
  std::optional<bool> flag(const std::string& key) {
    const Value* value = find(key);
    if (value != nullptr && !value->is_boolean()) throw refusal(key, "it must be true or false.");
    return value != nullptr ? std::optional(value->boolean()) : std::nullopt;
  }
  std::optional<std::string> text(const std::string& key) {
    const Value* value = find(key);
    if (value != nullptr && !value->is_text()) throw refusal(key, "it must be text, in quotes.");
    return value != nullptr ? std::optional(value->text()) : std::nullopt;
  }
  std::optional<Names> texts(const std::string& key) {
    const Value* value = find(key);
    if (value == nullptr) return std::nullopt;
    Names all;
    for (const Value& one : value->is_list() ? value->list() : List{*value}) {
      if (!one.is_text()) throw refusal(key, "it must be a list of names, in quotes.");
      all.push_back(one.text());
    }
    return all;
  }

  [[nodiscard]] std::size_t index_of(const std::string& key, const std::string& name,
                                     const Names& names) const {
    return matches(key, name, names, false).front();
  }
  // In a pattern, * is any text.
  [[nodiscard]] std::vector<std::size_t> matches(const std::string& key, const std::string& pattern,
                                                 const Names& names, bool wild = true) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (pattern == names[i] || (wild && fnmatch(pattern.c_str(), names[i].c_str(), 0) == 0))
        found.push_back(i);
    }
    if (!found.empty()) return found;
    throw refusal(key, fmt::format("there is no '{}'. {}", pattern, suggest(pattern, names)));
  }

  // Once each of its keys has been asked for.
  void finish() const {
    for (const auto& [key, value] : table_) (void)index_of(key, key, known_);
  }

 private:
  [[nodiscard]] double checked(const std::string& key, const Value& value, double least,
                               double most) const {
    if (value.is_number() && value.number() >= least && value.number() <= most)
      return value.number();
    throw refusal(key, most == 1e300 && least == -most
                           ? "it must be a number."
                           : fmt::format("it must be a number from {:g} to {:g}.", least, most));
  }

  std::string path_;
  Table table_;
  Names known_;
};

class RobotReader {
 public:
  RobotReader(RobotFile& robot, const Value& document) : robot_(robot), top_(&document, "") {}

  void read(const std::filesystem::path& folder) {
    read_body(folder);
    read_parameters();
    read_stance();
    read_actuators();
    read_contacts();
    read_observations();
    read_rewards();
    read_formulas();
    TaskInfo& info = robot_.info;
    info.description = top_.text("description").value_or("A robot.");
    info.control_step = top_.number("control_step", 1e-9, 100).value_or(0.02);
    info.substeps = top_.count("substeps", 1e6).value_or(4);
    info.max_episode_steps = top_.count("max_episode_steps", 1e12).value_or(1000);
    top_.finish();
    for (const auto& [name, own] : sections_) own.finish();
  }

 private:
  Section& section(const std::string& name) {
    if (!sections_.contains(name)) sections_.emplace(name, top_.section(name));
    return sections_.at(name);
  }

  void read_body(const std::filesystem::path& folder) {
    const auto name = top_.text("urdf");
    if (!name) throw InputError("urdf", R"(it is missing. Add urdf = "FILE.urdf".)");
    const std::filesystem::path urdf = find_file(*name, folder);
    if (!urdf.is_absolute())
      throw InputError(
          "urdf",
          fmt::format("there is no file {}. A path starts from this file's folder.", *name));
    robot_.files.push_back(urdf);
    robot_.description = read_urdf(urdf);
    robot_.floats = !top_.flag("fixed_base").value_or(robot_.description.is_fixed);
    robot_.start_height = top_.number("start_height");
    for (Index k = 0; k < robot_.description.coordinates(); ++k)
      joints_.push_back(robot_.description.joint(k).name);
    for (const Link& link : robot_.description.links) links_.push_back(link.name);
  }

  void add_parameter(Parameter parameter, const Value* given) {
    const std::string& name = parameter.info.name;
    if (given != nullptr) parameter.info.fallback = *given;
    if (std::ranges::count(robot_.parameters, name, [](const auto& p) { return p.info.name; }) > 0)
      throw InputError(parameter.key,
                       fmt::format("there is already a parameter '{}'. Rename it.", name));
    try {
      (void)parameter.draw(parameter.info.fallback, 0);
    } catch (const InputError& error) {
      throw InputError(parameter.key, error.what() + error.key().size() + 2);
    }
    robot_.parameters.push_back(std::move(parameter));
  }

  void read_parameters() {
    for (Parameter& parameter : built_in_parameters()) {
      const std::string key = parameter.key;
      // A fixed base stands at the origin, and an arm may reach below that.
      if (key == "terrain.kind" && !robot_.floats) parameter.info.fallback = "none";
      const std::size_t dot = key.find('.');
      Section& holder = dot == std::string::npos ? top_ : section(key.substr(0, dot));
      add_parameter(std::move(parameter), holder.find(key.substr(dot + 1)));
    }
    const Section own = top_.section("parameters");
    for (const auto& [name, value] : own.table()) add_parameter({{name}, own.path(name)}, &value);
  }

  void read_stance() {
    const Description& description = robot_.description;
    robot_.stance = VectorXd::NullaryExpr(description.coordinates(), [&](Index k) {
      return std::clamp(0.0, description.joint(k).lower, description.joint(k).upper);
    });
    Section given = top_.section("stance");
    for (const auto& [pattern, value] : given.table()) {
      for (const std::size_t i : given.matches(pattern, pattern, joints_)) {
        const Joint& joint = description.joint(static_cast<Index>(i));
        robot_.stance[joint.coordinate] =
            *given.number(pattern, std::max(joint.lower, -1e300), std::min(joint.upper, 1e300));
      }
    }
  }

  static void read_drive(Section& given, Actuator& actuator) {
    if (const auto mode = given.text("mode")) {
      actuator.mode = static_cast<Actuator::Mode>(
          given.index_of("mode", *mode, {"position", "velocity", "torque", "passive"}));
    }
    actuator.scale = given.number("scale").value_or(actuator.scale);
    actuator.effort = given.number("effort", 0).value_or(actuator.effort);
    actuator.speed = given.number("speed", 0).value_or(actuator.speed);
  }

  void read_actuators() {
    Section& all = section("actuators");
    robot_.action_limit = static_cast<float>(all.number("action_limit", 1e-6, 1e6).value_or(1));
    for (Index k = 0; k < robot_.description.coordinates(); ++k) {
      const Joint& joint = robot_.description.joint(k);
      read_drive(all, robot_.actuators.emplace_back(
                          Actuator{.effort = joint.effort, .speed = joint.speed}));
    }
    for (const auto& [pattern, value] : all.table()) {
      if (!value.is_table()) continue;
      Section own = all.section(pattern);
      for (const std::size_t i : all.matches(pattern, pattern, joints_)) {
        Actuator& actuator = robot_.actuators[i];
        read_drive(own, actuator);
        for (const auto& [key, field] : {std::pair("stiffness", &actuator.stiffness),
                                         {"damping", &actuator.damping},
                                         {"armature", &actuator.armature},
                                         {"friction", &actuator.friction}}) {
          if (const auto number = own.number(key, 0)) *field = number;
        }
      }
      own.finish();
    }
    for (Index k = 0; const Actuator& actuator : robot_.actuators) {
      if (actuator.mode != Actuator::Mode::passive) robot_.driven.push_back(k);
      ++k;
    }
    if (robot_.driven.empty())
      throw InputError("urdf",
                       "no joint is driven, so there is no action. Give it one that moves.");
  }

  // The colliders of each link that the patterns name.
  std::vector<std::vector<Collider*>> named_colliders(Section& holder, const std::string& key,
                                                      const Names& patterns) {
    std::vector<std::vector<Collider*>> found;
    for (const std::string& pattern : patterns) {
      const std::size_t before = found.size();
      for (const std::size_t i : holder.matches(key, pattern, links_)) {
        std::vector<Collider*> own;
        for (Collider& collider : robot_.colliders) {
          if (collider.link == links_[i]) own.push_back(&collider);
        }
        if (!own.empty()) found.push_back(own);
      }
      if (found.size() == before)
        throw holder.refusal(
            key, fmt::format("'{}' has no collision shape. Give it one in the URDF.", pattern));
    }
    return found;
  }

  void read_contacts() {
    const std::vector<Body>& bodies = robot_.description.bodies;
    for (std::size_t i = robot_.floats ? 0 : 1; i < bodies.size(); ++i) {
      for (const Geometry& shape : bodies[i].collisions) {
        robot_.colliders.emplace_back(i, shape);
        if (!shape.file.empty()) robot_.files.push_back(shape.file);
      }
    }
    Articulation posed(robot_.description, false, 1, 0);
    posed.positions = robot_.stance;
    posed.place();
    std::map<std::string, double> lowest;
    std::vector<Nearing> near;
    for (const Collider& collider : robot_.colliders) {
      const double own =
          collider.meet(posed.frame(collider.body), Terrain({}, 0), HUGE_VAL, 0, near);
      double& least = lowest.try_emplace(collider.link, own).first->second;
      least = std::min(least, own);
    }
    if (!lowest.empty()) robot_.stance_height = -std::ranges::min(lowest | std::views::values);
    // By default, the lowest link of each limb's last body that nearly reaches the ground.
    std::map<std::size_t, std::string> soles;
    for (const Collider& collider : robot_.colliders) {
      if (lowest[collider.link] + robot_.stance_height > 0.15 * std::abs(robot_.stance_height))
        continue;
      std::string& sole = soles.try_emplace(collider.body, collider.link).first->second;
      if (lowest[collider.link] < lowest[sole]) sole = collider.link;
    }
    for (const auto& [body, link] : soles) {
      for (std::size_t i = body; i != 0; i = bodies[i].parent) soles.erase(bodies[i].parent);
    }
    Names usual;
    for (const auto& [body, link] : soles) usual.push_back(link);
    for (const auto& foot : named_colliders(top_, "feet", top_.texts("feet").value_or(usual))) {
      if (foot[0]->foot) continue;
      for (Collider* collider : foot) collider->foot = robot_.feet.size();
      robot_.feet.push_back(posed.frame(foot[0]->body) * foot[0]->centre);
    }
    Section& ends = section("terminations");
    for (const auto& link :
         named_colliders(ends, "contact", ends.texts("contact").value_or(Names()))) {
      for (Collider* collider : link) collider->is_fatal = true;
    }
  }

  std::vector<std::size_t> read_shape(Section& given, Observation& seen) const {
    const auto count = [&](const char* key, int usual) {
      return static_cast<std::size_t>(given.count(key, 1024).value_or(usual));
    };
    if (seen.sense <= Sense::joint_torques) return {joints_.size()};
    if (seen.sense == Sense::last_action) return {robot_.driven.size()};
    if (seen.sense == Sense::orientation) return {4};
    if (seen.sense == Sense::contacts) return {robot_.feet.size()};
    if (seen.sense == Sense::height_scan) {
      seen.spacing = given.number("spacing", 1e-6).value_or(seen.spacing);
      return {count("rows", 11), count("columns", 7)};
    }
    if (seen.sense != Sense::depth) return {3};
    seen.position = Vector(given.numbers("position", 3, 0).data());
    seen.pitch = given.number("pitch", -1.571, 1.571).value_or(seen.pitch);
    seen.field_of_view = given.number("field_of_view", 0.01, 3).value_or(seen.field_of_view);
    seen.range = given.number("range", 0.01, 1e3).value_or(seen.range);
    return {count("height", 24), count("width", 32)};
  }

  void read_observations() {
    const auto named = top_.texts("observe");
    robot_.flatten = top_.flag("flatten").value_or(!named);
    Names usual{"joint_offsets", "joint_velocities", "last_action"};
    if (robot_.floats) usual.insert(usual.begin(), {"angular_velocity", "gravity", "command"});
    for (const std::string& name : named.value_or(usual)) {
      if (std::ranges::count(robot_.observations, name, &Observation::name) > 0)
        throw InputError("observe", fmt::format("'{}' is there twice. Take one out.", name));
      Observation seen{name, static_cast<Sense>(top_.index_of(
                                 "observe", name, {sense_names.begin(), sense_names.end()}))};
      Section given = section("observations").section(name);
      seen.shape = read_shape(given, seen);
      seen.scales = given.numbers(
          "scale",
          std::reduce(seen.shape.begin(), seen.shape.end(), std::size_t{1}, std::multiplies()), 1);
      seen.noise = given.number("noise", 0).value_or(0);
      given.finish();
      if (seen.scales.empty())
        throw InputError("observe", "the robot has no feet. Name them in `feet`.");
      robot_.observations.push_back(std::move(seen));
    }
    if (robot_.observations.empty())
      throw InputError("observe", "it is empty. Name an observation.");
    for (const auto& [name, value] : section("observations").table()) {
      if (std::ranges::count(robot_.observations, name, &Observation::name) == 0)
        throw section("observations").refusal(name, "it is not observed. Name it in `observe`.");
    }
  }

  void read_rewards() {
    Section given = top_.section("rewards");
    const Value usual = usual_rewards(robot_.floats);
    if (given.table().empty()) given = Section(&usual, "rewards");
    const Named<std::string> terms = reward_terms();
    for (const auto& [name, value] : given.table()) {
      const Parameter weight{{name + "_reward", 0, "1/s", "the weight of a reward"},
                             given.path(name)};
      if (!value.is_table()) {
        (void)given.index_of(name, name, terms.names());
        robot_.rewards.push_back({name, terms.at(name)});
        add_parameter(weight, &value);
        continue;
      }
      Section own = given.section(name);
      const auto text = own.text("term");
      const Value* number = own.find("weight");
      own.finish();
      if (!text || number == nullptr)
        throw given.refusal(name, R"(give it both, as in { weight = -1.0, term = "roll**2" }.)");
      robot_.rewards.push_back({name, *text});
      add_parameter(weight, number);
    }
  }

  void read_formulas() {
    Section& ends = section("terminations");
    for (const auto& [name, value] : ends.table()) {
      if (value.is_text() && name != "contact")
        robot_.terminations.push_back({name, *ends.text(name)});
    }
    for (const char* name : usual_measures) robot_.measures.push_back({name, name});
    Section own = top_.section("measures");
    for (const auto& [name, value] : own.table())
      robot_.measures.push_back({name, *own.text(name)});
    const Names known = value_names(robot_);
    for (const auto& [table, formulas] : {std::pair("rewards", &robot_.rewards),
                                          {"terminations", &robot_.terminations},
                                          {"measures", &robot_.measures}}) {
      for (const auto& [name, text] : *formulas) {
        const std::string key = fmt::format("{}.{}", table, name);
        const Expression expression(key, text);
        for (const std::string& read : expression.names()) {
          (void)top_.index_of(key, read, known);
          if (std::ranges::count(known, read) > 1)
            throw InputError(
                key,
                fmt::format("'{}' names two things. Rename the joint, link or parameter.", read));
          if (read == "trot" && robot_.feet.size() != 4)
            throw InputError(key, "a trot needs four feet. Name them in `feet`.");
        }
      }
    }
  }

  RobotFile& robot_;
  Section top_;
  std::map<std::string, Section> sections_;
  Names joints_, links_;
};

}  // namespace

RobotFile::RobotFile(const std::filesystem::path& file) : files{std::filesystem::absolute(file)} {
  const TomlDocument document = parse_toml(read_text_file(file), file.string());
  try {
    RobotReader(*this, document.table).read(std::filesystem::absolute(file).parent_path());
  } catch (const InputError& error) {
    const std::int64_t* line = document.lines.find(error.key());
    throw InputError(fmt::format("{}{}: {}", file.string(),
                                 line != nullptr ? fmt::format(":{}", *line) : "", error.what()));
  }
}

}  // namespace chronofleet::detail::robot
