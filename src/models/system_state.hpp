#pragma once

#include <chrono/core/ChFrameMoving.h>
#include <chrono/physics/ChSystem.h>

#include <span>
#include <stdexcept>
#include <vector>

namespace chronofleet::detail {

/// The state of a system without contacts: its time, the motion of its bodies and nodes, and the
/// joints' forces, from which the next step's solver starts. Frames are copied as they are held,
/// since ChSystem::StateGather rounds their rates.
class SystemState {
 public:
  SystemState(chrono::ChSystem& system, std::vector<chrono::ChFrameMoving<>*> frames)
      : system_(&system), frames_(std::move(frames)) {
    system.Setup();  // Counts the constraints, if no step has.
  }

  [[nodiscard]] std::vector<double> save() const {
    std::vector<double> state{system_->GetChTime()};
    for (const auto* frame : frames_) {
      for (const auto& [p, q] :
           {frame->GetCoordsys(), frame->GetCoordsysDt(), frame->GetCoordsysDt2()})
        state.insert(state.end(), {p.x(), p.y(), p.z(), q.e0(), q.e1(), q.e2(), q.e3()});
    }
    chrono::ChVectorDynamic<> forces = chrono::ChVectorDynamic<>::Zero(constraints());
    system_->StateGatherReactions(forces);
    state.insert(state.end(), forces.begin(), forces.end());
    return state;
  }

  void restore(std::span<const double> state) const {
    if (state.size() != 1 + 21 * frames_.size() + constraints())
      throw std::invalid_argument("the state is of a system with other parts than this one's");
    const auto next = [&state] {
      const auto n = state.first<7>();
      state = state.subspan(7);
      return chrono::ChCoordsysd({n[0], n[1], n[2]}, chrono::ChQuaterniond(n[3], n[4], n[5], n[6]));
    };
    system_->SetChTime(state[0]);
    state = state.subspan(1);
    for (auto* frame : frames_) {
      frame->SetCoordsys(next());
      frame->SetCoordsysDt(next());
      frame->SetCoordsysDt2(next());
    }
    system_->Update();
    system_->StateScatterReactions(chrono::ChVectorDynamic<>::Map(state.data(), constraints()));
  }

 private:
  [[nodiscard]] unsigned int constraints() const { return system_->GetNumConstraints(); }

  chrono::ChSystem* system_;
  std::vector<chrono::ChFrameMoving<>*> frames_;
};

}  // namespace chronofleet::detail
