#include <bit>
#include <numbers>

#include "env/robot_plugin.hpp"
#include "robot/picture.hpp"
#include "robot/sensors.hpp"
#include "soil/sph/device.hpp"

namespace chronofleet::detail::robot {
namespace {

// The streams of an episode's seed.
enum Stream : std::uint8_t { start_stream, parameter_stream, push_stream, noise_stream };

class RobotTask final : public Task {
 public:
  explicit RobotTask(std::shared_ptr<const RobotFile> file)
      : file_(std::move(file)),
        rewards_(*file_, file_->rewards),
        terminations_(*file_, file_->terminations),
        measures_(*file_, file_->measures) {}

  [[nodiscard]] TaskInfo info() const override {
    TaskInfo info = file_->info;
    info.version = "2";
    for (const Parameter& parameter : file_->parameters) info.parameters.push_back(parameter.info);
    for (const Formula& measure : file_->measures) info.measures.push_back({measure.name});
    for (const Formula& reward : file_->rewards)
      info.measures.push_back({"reward_" + reward.name, "1/s"});
    return info;
  }
  [[nodiscard]] Box observation_space() const override {
    std::size_t size = 0;
    for (const Observation& seen : file_->observations) size += seen.scales.size();
    return Box::symmetric(size, std::numeric_limits<float>::max());
  }
  [[nodiscard]] Box action_space() const override {
    return Box::symmetric(file_->driven.size(), file_->action_limit);
  }

  void build(const Parameters& /*parameters*/) override {}

  void reset(std::uint32_t seed, const Parameters& parameters) override {
    Random chances(seed, parameter_stream), start(seed, start_stream);
    draws_.clear();
    for (const Parameter& parameter : file_->parameters)
      draws_.push_back(parameter.draw(parameters.at(parameter.info.name), chances.uniform()));
    settings_ = settings_from(draws_);
    VectorXd positions = file_->stance;
    for (Index k = 0; k < positions.size(); ++k) {
      const Joint& joint = file_->description.joint(k);
      // A slide's travel counts as half a turn.
      const double unit = joint.slides ? (joint.upper - joint.lower) / std::numbers::pi : 1;
      positions[k] =
          std::clamp(positions[k] + unit * settings_.reset_noise * (2 * start.uniform() - 1),
                     joint.lower, joint.upper);
    }
    rig_.emplace(*file_, settings_, positions, seed);
    memory_ = {.action = std::vector<double>(file_->driven.size()),
               .air_times = std::vector<double>(file_->feet.size())};
    pushes_ = Random(seed, push_stream);
    noise_ = Random(seed, noise_stream);
    signals_.reset();
  }

  void apply(std::span<const float> action) override {
    if (settings_.push_speed > 0 && pushes_.uniform() * settings_.push_interval < memory_.elapsed) {
      const double x = 2 * pushes_.uniform() - 1, y = 2 * pushes_.uniform() - 1;
      rig_->push(settings_.push_speed * Vector(x, y, 0));
    }
    rig_->command(action);
    memory_.elapsed = memory_.action_change = 0;
    for (std::size_t i = 0; i < action.size(); ++i)
      memory_.action_change += std::pow(action[i] - std::exchange(memory_.action[i], action[i]), 2);
    memory_.velocity = rig_->robot().velocity_at(0, rig_->robot().base);
  }

  void advance(double seconds) override {
    rig_->advance(seconds);
    memory_.elapsed += seconds;
    memory_.time += seconds;
    signals_.reset();
  }

  void observe(std::span<float> observation) override {
    for (const Observation& seen : file_->observations) {
      const std::span own = observation.first(seen.scales.size());
      observation = observation.subspan(own.size());
      sense(seen, *file_, settings_, *rig_, memory_, own);
      const double noise = seen.noise * settings_.observation_noise;
      for (std::size_t i = 0; i < own.size(); ++i)
        own[i] = static_cast<float>(seen.scales[i] *
                                    (own[i] + (noise > 0 ? noise * noise_.normal() : 0)));
    }
  }

  double reward() override {
    update();
    return memory_.elapsed * terms_.sum();
  }

  bool terminated() override {
    update();
    for (std::size_t i = 0; const Collider& collider : file_->colliders) {
      if (rig_->gaps()[i++] < 1e-4 && collider.is_fatal) return true;
    }
    return signals_->tilt > settings_.max_tilt || signals_->height < settings_.min_height ||
           std::ranges::any_of(
               terminations_.evaluate(draws_, *signals_, rig_->robot()),
               [](double x) { return x != 0; });
  }

  void measure(std::span<double> measures) override {
    update();
    const auto end =
        std::ranges::copy(measures_.evaluate(draws_, *signals_, rig_->robot()), measures.begin())
            .out;
    std::ranges::copy(terms_, end);
  }

  Image render() override {
    if (!portrait_) portrait_.emplace(*file_);
    return portrait_->draw(*rig_, settings_);
  }

  std::vector<double> save_state() override {
    if (settings_.is_soft())
      throw InputError("soft ground cannot be saved. Save a robot's state on rigid ground.");
    std::vector<double> state;
    visit_state(
        [&](std::span<double> part) { state.insert(state.end(), part.begin(), part.end()); });
    return state;
  }

  void restore_state(std::span<const double> state) override {
    visit_state([&](std::span<double> part) {
      if (part.size() > state.size())
        throw InputError("the state is of another robot than this one.");
      std::ranges::copy(state.first(part.size()), part.begin());
      state = state.subspan(part.size());
    });
    if (!state.empty()) throw InputError("the state is of another robot than this one.");
  }

 private:
  void update() {
    if (signals_) return;
    rig_->find_gaps();
    signals_ = read_signals(*file_, settings_, *rig_, memory_);
    const std::span terms = rewards_.evaluate(draws_, *signals_, rig_->robot());
    terms_ = VectorXd::Map(terms.data(), std::ssize(terms))
                 .cwiseProduct(
                     VectorXd::Map(std::span(draws_).last(terms.size()).data(), std::ssize(terms)));
  }

  template <class Each>
  void visit_state(const Each& each) {
    rig_->visit_state(each);
    for (double* number : {&memory_.time, &memory_.elapsed}) each(std::span(number, 1));
    each(std::span(memory_.action));
    each(std::span(memory_.air_times));
    for (Random* random : {&pushes_, &noise_}) {
      auto bits = std::bit_cast<double>(*random);
      each(std::span(&bits, 1));
      *random = std::bit_cast<Random>(bits);
    }
  }

  std::shared_ptr<const RobotFile> file_;
  Formulas rewards_, terminations_, measures_;
  std::optional<Portrait> portrait_;

  // Of this episode: each parameter's value.
  std::vector<double> draws_;
  Settings settings_{};
  std::optional<Rig> rig_;
  Memory memory_;
  Random pushes_{0, 0}, noise_{0, 0};
  // These two are found once in a control step.
  std::optional<Signals> signals_;
  VectorXd terms_;
};

NativeTask open_robot(const std::filesystem::path& path) {
  const auto file = std::make_shared<const RobotFile>(path);
  NativeTask task{.make = [file] { return std::make_unique<RobotTask>(file); },
                  .files = file->files};
  task.check = [file](const Table& values) {
    for (const Parameter& parameter : file->parameters)
      (void)parameter.draw(values.at(parameter.info.name), 0);
    if (values.at("terrain") == "soil" && values.at("device") == "cuda")
      (void)soil::gpu_for(Device::cuda);
  };
  for (const Observation& seen : file->observations) {
    const bool is_image = seen.sense == Sense::depth;
    if (!file->flatten)
      task.observed.set(seen.name, is_image ? seen.shape : std::vector{seen.scales.size()});
  }
  return task;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const void* chronofleet_robots_v2() {
  static const RobotOpener opener = open_robot;
  return static_cast<const void*>(&opener);
}

}  // namespace chronofleet::detail::robot
