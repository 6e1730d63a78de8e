#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <chronofleet/scm_terrain.hpp>
#include <chronofleet/soil.hpp>

#include "convert.hpp"

namespace chronofleet::python {
namespace {

std::vector<std::pair<Vector3, Vector3>> pairs_of(std::span<const BodyLoad> loads) {
  std::vector<std::pair<Vector3, Vector3>> pairs;
  pairs.reserve(loads.size());
  for (const BodyLoad& load : loads) pairs.emplace_back(load.force, load.torque);
  return pairs;
}

void bind_options(nb::module_& module) {
  nb::enum_<Rheology>(module, "Rheology").value("mcc", Rheology::mcc).value("mu_i", Rheology::mu_i);
  nb::enum_<Device>(module, "Device")
      .value("cpu", Device::cpu)
      .value("cuda", Device::cuda)
      .value("auto", Device::automatic);
  using M = SoilMaterial;
  nb::class_<M>(module, "SoilMaterial")
      .def_rw("rheology", &M::rheology)
      .def_rw("rho", &M::rho)
      .def_rw("E", &M::E)
      .def_rw("nu", &M::nu)
      .def_rw("mu_s", &M::mu_s)
      .def_rw("lambda", &M::lambda)
      .def_rw("kappa", &M::kappa)
      .def_rw("ocr", &M::ocr)
      .def_rw("mu_2", &M::mu_2)
      .def_rw("i_0", &M::i_0)
      .def_rw("grain", &M::grain)
      .def_rw("cohesion", &M::cohesion);
  using O = SoilOptions;
  nb::class_<O>(module, "SoilOptions")
      .def(nb::init())
      .def_rw("spacing", &O::spacing)
      .def_rw("material", &O::material)
      .def_rw("gravity", &O::gravity)
      .def_rw("period", &O::period)
      .def_rw("reach", &O::reach)
      .def_rw("viscosity", &O::viscosity)
      .def_rw("threads", &O::threads)
      .def_rw("device", &O::device);
  nb::class_<SoilShape>(module, "SoilShape")
      .def_static("sphere", &SoilShape::sphere)
      .def_static("box", &SoilShape::box)
      .def_static("cylinder", &SoilShape::cylinder)
      .def_static("plane", &SoilShape::plane)
      .def_static("mesh", &SoilShape::mesh)
      .def_rw("rotation", &SoilShape::rotation);
  nb::class_<BodyState>(module, "BodyState")
      .def(nb::init<Vector3, Rotation, Vector3, Vector3>())
      .def(nb::init<Vector3, Rotation, Vector3, Vector3, double, Vector3, double, Vector3>());
}

template <class Item>
nb::bytearray bytes_of(const std::vector<Item>& items) {
  return nb::bytearray(items.data(), items.size() * sizeof(Item));
}

void bind_scm_terrain(nb::module_& module) {
  using M = ScmMaterial;
  nb::class_<M>(module, "ScmMaterial")
      .def_rw("k_phi", &M::k_phi)
      .def_rw("k_c", &M::k_c)
      .def_rw("n", &M::n)
      .def_rw("cohesion", &M::cohesion)
      .def_rw("friction_angle", &M::friction_angle)
      .def_rw("shear_modulus", &M::shear_modulus)
      .def_rw("stiffness", &M::stiffness)
      .def_rw("damping", &M::damping)
      .def_rw("slip_sinkage", &M::slip_sinkage);
  nb::class_<ScmOptions>(module, "ScmOptions")
      .def(nb::init())
      .def_rw("spacing", &ScmOptions::spacing)
      .def_rw("material", &ScmOptions::material)
      .def_rw("heights", &ScmOptions::heights);
  nb::class_<ScmTerrain, DeformableGround>(module, "ScmTerrain")
      .def(nb::init<const ScmOptions&>())
      .def("height", &ScmTerrain::height)
      .def("write_ply", &ScmTerrain::write_ply)
      .def("write_vtk", &ScmTerrain::write_vtk)
      .def("ruts", [](const ScmTerrain& terrain) { return bytes_of(terrain.ruts()); });
}

}  // namespace

void bind_soil(nb::module_& module) {
  bind_options(module);
  const nb::call_guard<nb::gil_scoped_release> free;
  nb::class_<DeformableGround>(module, "DeformableGround")
      .def("add_body", &DeformableGround::add_body)
      .def(
          "advance",
          [](DeformableGround& ground, double seconds, const std::vector<BodyState>& bodies) {
            ground.advance(seconds, bodies);
          },
          free)
      .def("body_loads",
           [](const DeformableGround& ground) { return pairs_of(ground.body_loads()); })
      .def("stable_coupling", &DeformableGround::stable_coupling);
  bind_scm_terrain(module);
  nb::class_<Soil, DeformableGround>(module, "Soil")
      .def(nb::init<const SoilOptions&>(), free)
      .def("add_wall", &Soil::add_wall)
      .def("fill", &Soil::fill, free)
      .def("wall_loads", [](const Soil& soil) { return pairs_of(soil.wall_loads()); })
      .def("write_ply", &Soil::write_ply, free)
      .def("write_vtk", &Soil::write_vtk, free)
      .def("device", &Soil::device)
      .def("particle_steps", &Soil::particle_steps)
      .def("particles", [](const Soil& soil) { return bytes_of(soil.particles()); });
}

}  // namespace chronofleet::python
