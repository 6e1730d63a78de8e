#include "robot/joint_space_system.hpp"

#include <chrono/physics/ChSystemNSC.h>
#include <chrono/solver/ChConstraintContactNormal.h>

#include <Eigen/SparseCholesky>
#include <deque>

namespace chronofleet::detail::robot {
namespace {

using chrono::ChSparseMatrix;
using chrono::ChVectorConstRef;
using chrono::ChVectorRef;
using Dynamic = chrono::ChVectorDynamic<>;

// Limbs do not couple with each other, and the base's speeds come last, so the factor stays sparse.
class MassFactor {
 public:
  explicit MassFactor(const Articulation& robot)
      : upper_(robot.speeds.size(), robot.speeds.size()) {
    const std::vector<Body>& bodies = robot.description().bodies;
    std::vector<Eigen::Triplet<double, Index>> coupled;
    for (std::size_t i = 1; i < bodies.size(); ++i) {
      for (std::size_t j = i; j != 0; j = bodies[j].parent) {
        const auto [row, column] =
            std::minmax(bodies[i].joint.coordinate, bodies[j].joint.coordinate);
        coupled.emplace_back(row, column, 1);
      }
    }
    for (Index column = robot.joints(); column < upper_.cols(); ++column) {
      for (Index row = 0; row <= column; ++row) coupled.emplace_back(row, column, 1);
    }
    upper_.setFromTriplets(coupled.begin(), coupled.end());
    factor_.analyzePattern(upper_);
  }

  [[nodiscard]] bool compute(const Eigen::MatrixXd& mass) {
    for (Index column = 0; column < upper_.cols(); ++column) {
      for (Sparse::InnerIterator entry(upper_, column); entry; ++entry)
        entry.valueRef() = mass(entry.row(), column);
    }
    factor_.factorize(upper_);
    return factor_.info() == Eigen::Success;
  }
  [[nodiscard]] auto solve(const auto& impulse) const { return factor_.solve(impulse); }

 private:
  using Sparse = Eigen::SparseMatrix<double, Eigen::ColMajor, Index>;

  Sparse upper_;
  Eigen::SimplicialLLT<Sparse, Eigen::Upper, Eigen::NaturalOrdering<Index>> factor_;
};

// The robot is the system's only item, so every offset into a vector of speeds is 0.
class JointVariables final : public chrono::ChVariables {
 public:
  explicit JointVariables(const Articulation& robot)
      : ChVariables(static_cast<unsigned>(robot.speeds.size())), factor(robot) {}

  void ComputeMassInverseTimesVector(ChVectorRef result, ChVectorConstRef vect) const override {
    result = factor.solve(vect);
  }
  void AddMassTimesVector(ChVectorRef result, ChVectorConstRef vect) const override {
    result.noalias() += *mass * vect;
  }
  void AddMassTimesVectorInto(ChVectorRef result, ChVectorConstRef vect, double ca) const override {
    result.noalias() += ca * *mass * vect;
  }
  void AddMassDiagonalInto(ChVectorRef result, double ca) const override {
    result += ca * mass->diagonal();
  }
  void PasteMassInto(ChSparseMatrix& to, unsigned row, unsigned column, double ca) const override {
    chrono::PasteMatrix(to, ca * *mass, static_cast<int>(row), static_cast<int>(column));
  }

  const Eigen::MatrixXd* mass = nullptr;
  MassFactor factor;
};

// One of Chrono's kinds of constraint, with a Jacobian in joint coordinates.
template <class Kind>
class Row : public Kind {
 public:
  explicit Row(JointVariables& variables)
      : jacobian(variables.GetDOF()), variables_(&variables), state_(variables.State().data()) {}

  void prepare(chrono::ChConstraint::Mode mode, double bias, double compliance, double& impulse) {
    this->SetValid(true);
    this->SetMode(mode);
    this->SetRightHandSide(bias);
    this->SetComplianceTerm(compliance);
    this->SetLagrangeMultiplier(impulse);
    jacobian.setZero();
  }

  Row* Clone() const override { return new Row(*this); }
  // `respond` has done its work, when the row was added.
  void UpdateAuxiliary() override {}
  void respond() {
    response = variables_->factor.solve(jacobian);
    // A contact that no joint can move would give 0.
    this->g_i = jacobian.dot(response) + this->cfm_i + 1e-12;
  }
  double ComputeJacobianTimesState() override { return jacobian.dot(state()); }
  void IncrementState(double change) override { state() += change * response; }
  void AddJacobianTimesVectorInto(double& result, ChVectorConstRef vect) const override {
    result += jacobian.dot(vect);
  }
  void AddJacobianTransposedTimesScalarInto(ChVectorRef result, double l) const override {
    result += l * jacobian;
  }
  void PasteJacobianInto(ChSparseMatrix& to, unsigned row, unsigned column) const override {
    chrono::PasteMatrix(to, jacobian.transpose(), static_cast<int>(row), static_cast<int>(column));
  }
  void PasteJacobianTransposedInto(ChSparseMatrix& to, unsigned row,
                                   unsigned column) const override {
    chrono::PasteMatrix(to, jacobian, static_cast<int>(row), static_cast<int>(column));
  }

  // The latter is the change in the speeds for a unit impulse.
  VectorXd jacobian, response;

 private:
  Eigen::Map<VectorXd> state() { return {state_, jacobian.size()}; }

  JointVariables* variables_;
  double* state_;
};

struct BoundRow final : Row<chrono::ChConstraint> {
  using Row::Row;
  BoundRow* Clone() const override { return new BoundRow(*this); }
  void Project() override { l_i = std::clamp(l_i, least, most); }

  double least = 0, most = 0;
};

// The last of a contact's three rows, which holds the other two.
struct ContactRows final : Row<chrono::ChConstraintContactTangential> {
  explicit ContactRows(JointVariables& variables)
      : Row(variables), normal(variables), u(variables) {
    normal.SetTangentialConstraintU(&u);
    normal.SetTangentialConstraintV(this);
  }

  // The solver divides all three residuals by the mean of their g_i. That diverges where one
  // direction is far softer than the others, as across a straight leg, unless it is held above half
  // the greatest.
  void share_step() {
    const Vector own(normal.GetSchurComplement(), u.GetSchurComplement(), g_i);
    const Vector across(normal.jacobian.dot(u.response), normal.jacobian.dot(response),
                        u.jacobian.dot(response));
    g_i = std::max(own.mean(), std::sqrt(own.squaredNorm() + 2 * across.squaredNorm()) / 1.5);
    normal.SetSchurComplement(g_i);
    u.SetSchurComplement(g_i);
  }

  Row<chrono::ChConstraintContactNormal> normal;
  Row<chrono::ChConstraintContactTangential> u;
};

}  // namespace

// Chrono sees the displacement within a step as the position, so no quaternion passes through it.
class JointSpaceSystem::Item final : public chrono::ChPhysicsItem {
 public:
  explicit Item(Articulation& articulation) : robot(articulation), variables(articulation) {}

  unsigned GetNumCoordsPosLevel() override { return variables.GetDOF(); }
  void IntStateGather(unsigned /*off_x*/, chrono::ChState& x, unsigned /*off_v*/,
                      chrono::ChStateDelta& v, double& time) override {
    static_cast<Dynamic&>(x).setZero();
    static_cast<Dynamic&>(v) = robot.speeds;
    time = GetChTime();
  }
  void IntStateScatter(unsigned /*off_x*/, const chrono::ChState& x, unsigned /*off_v*/,
                       const chrono::ChStateDelta& v, double /*time*/,
                       chrono::UpdateFlags /*flags*/) override {
    displacement = x;
    speeds = v;
  }
  void IntLoadResidual_F(unsigned /*off*/, Dynamic& residual, double c) override {
    residual += c * *force;
  }
  void IntLoadResidual_Mv(unsigned /*off*/, Dynamic& residual, const Dynamic& w,
                          double c) override {
    variables.AddMassTimesVectorInto(residual, w, c);
  }
  void IntToDescriptor(unsigned /*off_v*/, const chrono::ChStateDelta& v, const Dynamic& residual,
                       unsigned /*off_l*/, const Dynamic& /*l*/, const Dynamic& /*qc*/) override {
    variables.State() = v;
    variables.Force() = residual;
  }
  void IntFromDescriptor(unsigned /*off_v*/, chrono::ChStateDelta& v, unsigned /*off_l*/,
                         Dynamic& /*l*/) override {
    static_cast<Dynamic&>(v) = variables.State();
  }
  void InjectVariables(chrono::ChSystemDescriptor& descriptor) override {
    descriptor.InsertVariables(&variables);
  }
  void InjectConstraints(chrono::ChSystemDescriptor& descriptor) override {
    for (const auto& [row, impulse] : rows) descriptor.InsertConstraint(row);
  }

  Articulation& robot;
  JointVariables variables;
  const VectorXd* force = nullptr;
  VectorXd displacement, speeds;
  // Those of this step, each with where its impulse goes.
  std::vector<std::pair<chrono::ChConstraint*, double*>> rows;
};

struct JointSpaceSystem::Parts {
  chrono::ChSystemNSC system;
  std::shared_ptr<Item> item;
  // They are kept from step to step, and the first so many are in use.
  std::deque<BoundRow> bounds;
  std::deque<ContactRows> contacts;
  std::size_t bounds_used = 0, contacts_used = 0;
};

JointSpaceSystem::JointSpaceSystem(Articulation& robot, bool barzilai_borwein, int iterations)
    : parts_(std::make_unique<Parts>()) {
  using Type = chrono::ChSolver::Type;
  chrono::ChSystem& system = parts_->system;
  system.SetSolverType(barzilai_borwein ? Type::BARZILAIBORWEIN : Type::PSOR);
  system.GetSolver()->AsIterative()->SetMaxIterations(iterations);
  system.GetSolver()->AsIterative()->EnableWarmStart(true);
  parts_->item = std::make_shared<Item>(robot);
  system.AddOtherPhysicsItem(parts_->item);
}

JointSpaceSystem::~JointSpaceSystem() = default;

bool JointSpaceSystem::begin(const Eigen::MatrixXd& mass) {
  Item& item = *parts_->item;
  item.rows.clear();
  parts_->bounds_used = parts_->contacts_used = 0;
  item.variables.mass = &mass;
  return item.variables.factor.compute(mass);
}

VectorXd JointSpaceSystem::response(const VectorXd& impulse) const {
  return parts_->item->variables.factor.solve(impulse);
}

void JointSpaceSystem::add_joint_bound(Index joint, double sign, double bias, double least,
                                       double most, double& impulse) {
  Parts& p = *parts_;
  if (p.bounds_used == p.bounds.size()) p.bounds.emplace_back(p.item->variables);
  BoundRow& row = p.bounds[p.bounds_used++];
  row.prepare(chrono::ChConstraint::Mode::LOCK, bias, 0, impulse);
  row.jacobian[joint] = sign;
  row.respond();
  row.least = least;
  row.most = most;
  p.item->rows.emplace_back(&row, &impulse);
}

void JointSpaceSystem::add_contact(std::size_t body, const Vector& point,
                                   const Eigen::Matrix3d& axes, double bias, double compliance,
                                   double friction, std::array<double, 3>& impulse) {
  Parts& p = *parts_;
  if (p.contacts_used == p.contacts.size()) p.contacts.emplace_back(p.item->variables);
  ContactRows& rows = p.contacts[p.contacts_used++];
  rows.normal.SetFrictionCoefficient(friction);
  const auto add = [&](auto& row, Index axis) {
    double& own = impulse[static_cast<std::size_t>(axis)];
    row.prepare(chrono::ChConstraint::Mode::FRICTION, axis == 0 ? bias : 0,
                axis == 0 ? compliance : 0, own);
    p.item->robot.add_load(body, point, axes.col(axis), Vector::Zero(), row.jacobian);
    row.respond();
    p.item->rows.emplace_back(&row, &own);
  };
  add(rows.normal, 0);
  add(rows.u, 1);
  add(rows, 2);
  rows.share_step();
}

const VectorXd& JointSpaceSystem::solve(double seconds, const VectorXd& force) {
  Item& item = *parts_->item;
  item.force = &force;
  parts_->system.DoStepDynamics(seconds);
  for (const auto& [row, impulse] : item.rows) *impulse = row->GetLagrangeMultiplier();
  return item.speeds;
}

void JointSpaceSystem::advance() {
  Item& item = *parts_->item;
  item.robot.speeds = item.speeds;
  item.robot.displace(item.displacement);
  item.robot.place();
}

}  // namespace chronofleet::detail::robot
