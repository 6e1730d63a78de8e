// bounce FILE.json: lets a sprung mass go from rest, and writes its height to results.csv.
// It knows nothing of chronofleet.

#include <chrono/physics/ChLinkTSDA.h>
#include <chrono/physics/ChSystemSMC.h>
#include <chrono_thirdparty/rapidjson/document.h>
#include <chrono_thirdparty/rapidjson/istreamwrapper.h>

#include <fstream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ifstream file(argv[1]);
  rapidjson::IStreamWrapper stream(file);
  rapidjson::Document input;
  if (input.ParseStream<rapidjson::kParseCommentsFlag>(stream).HasParseError()) return 1;

  chrono::ChSystemSMC system;
  system.SetGravitationalAcceleration({0, 0, -9.81});
  system.SetTimestepperType(chrono::ChTimestepper::Type::TRAPEZOIDAL);
  system.SetSolverType(chrono::ChSolver::Type::SPARSE_LU);
  const auto ground = chrono_types::make_shared<chrono::ChBody>();
  const auto body = chrono_types::make_shared<chrono::ChBody>();
  ground->SetFixed(true);
  body->SetMass(input["Mass"].GetDouble());
  body->SetPos({0, 0, 1});
  system.Add(ground);
  system.Add(body);
  const auto spring = chrono_types::make_shared<chrono::ChLinkTSDA>();
  spring->Initialize(ground, body, false, ground->GetPos(), body->GetPos());
  spring->SetSpringCoefficient(input["Spring"]["Stiffness"].GetDouble());
  spring->SetDampingCoefficient(input["Spring"]["Damping"].GetDouble());
  system.Add(spring);

  std::ofstream results("results.csv");
  results.precision(12);
  results << "time,height\n";
  for (int step = 0; step <= 400; ++step) {
    if (step % 4 == 0) results << system.GetChTime() << ',' << body->GetPos().z() << '\n';
    system.DoStepDynamics(0.0025);
  }
}
