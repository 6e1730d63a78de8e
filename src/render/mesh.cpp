#include "render/mesh.hpp"

#include <embree4/rtcore.h>

#include <cstring>
#include <stdexcept>

namespace chronofleet::detail {
namespace {

using Eigen::Vector3d;

RTCDevice embree() {
  // No pool of threads, which a forked worker would lack. It must outlive every scene.
  static RTCDeviceTy* const device = rtcNewDevice("threads=1");
  if (device == nullptr) throw std::runtime_error("Embree, which casts rays, cannot start.");
  return device;
}

RTCScene scene_of(const Triangles& triangles) {
  RTCGeometry geometry = rtcNewGeometry(embree(), RTC_GEOMETRY_TYPE_TRIANGLE);
  const auto copy = [geometry](RTCBufferType type, RTCFormat format, const auto& items) {
    void* to = rtcSetNewGeometryBuffer(geometry, type, 0, format, sizeof items[0], items.size());
    if (to == nullptr) throw std::bad_alloc();
    std::memcpy(to, static_cast<const void*>(items.data()), items.size() * sizeof items[0]);
  };
  copy(RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, triangles.vertices);
  copy(RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, triangles.faces);
  rtcCommitGeometry(geometry);
  RTCScene scene = rtcNewScene(embree());
  // Robust, so that no ray slips between two triangles.
  rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST | RTC_SCENE_FLAG_FILTER_FUNCTION_IN_ARGUMENTS);
  rtcAttachGeometry(scene, geometry);
  rtcReleaseGeometry(geometry);
  rtcCommitScene(scene);
  return scene;
}

RTCRay ray_of(const Vector3d& origin, const Vector3d& direction) {
  const Eigen::Vector3f o = origin.cast<float>(), d = direction.cast<float>();
  return {o.x(), o.y(), o.z(), 0, d.x(), d.y(), d.z(), 0, HUGE_VALF, ~0U, 0, 0};
}

}  // namespace

Mesh::Mesh(Triangles triangles)
    : triangles_(std::move(triangles)), scene_(scene_of(triangles_), rtcReleaseScene) {}

std::optional<Mesh::Hit> Mesh::first_hit(const Vector3d& origin, const Vector3d& direction) const {
  RTCRayHit query{ray_of(origin, direction), {}};
  query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
  rtcIntersect1(scene_.get(), &query);
  if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) return std::nullopt;
  // Again in double precision, since a stiff contact feels a float's rounding.
  const auto [corner, second, third] = triangles_.corners(query.hit.primID);
  const Vector3d normal = (second - corner).cross(third - corner).normalized();
  const double facing = normal.dot(direction);
  return Hit{std::abs(facing) > 0.01 ? normal.dot(corner - origin) / facing : query.ray.tfar,
             facing > 0 ? -normal : normal};
}

std::optional<Vector3d> Mesh::nearest(const Vector3d& point, double range) const {
  struct Search {
    const Triangles& triangles;
    const Vector3d& point;
    double distance;
    std::optional<Vector3d> found{};
  } search{triangles_, point, range};
  const auto visit = [](RTCPointQueryFunctionArguments* arguments) {
    Search& own = *static_cast<Search*>(arguments->userPtr);
    const Vector3d candidate =
        nearest_on_triangle(own.triangles.corners(arguments->primID), own.point);
    const double distance = (candidate - own.point).norm();
    if (distance >= own.distance) return false;
    own.found = candidate;
    own.distance = distance;
    arguments->query->radius = static_cast<float>(distance);
    return true;
  };
  const Eigen::Vector3f at = point.cast<float>();
  RTCPointQuery query{at.x(), at.y(), at.z(), 0, static_cast<float>(range)};
  RTCPointQueryContext context;
  rtcInitPointQueryContext(&context);
  rtcPointQuery(scene_.get(), &query, &context, visit, &search);
  return search.found;
}

int Mesh::winding(const Vector3d& point, const Vector3d& direction) const {
  struct Crossings : RTCRayQueryContext {
    int winding = 0;
  } crossings{};
  rtcInitRayQueryContext(&crossings);
  RTCOccludedArguments arguments;
  rtcInitOccludedArguments(&arguments);
  arguments.flags = RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER;
  arguments.context = &crossings;
  // It turns each hit down, and so sees them all.
  arguments.filter = [](const RTCFilterFunctionNArguments* one) {
    const RTCRay ray = rtcGetRayFromRayN(one->ray, one->N, 0);
    const RTCHit hit = rtcGetHitFromHitN(one->hit, one->N, 0);
    const float facing = hit.Ng_x * ray.dir_x + hit.Ng_y * ray.dir_y + hit.Ng_z * ray.dir_z;
    static_cast<Crossings*>(one->context)->winding += facing > 0 ? 1 : -1;
    one->valid[0] = 0;
  };
  RTCRay ray = ray_of(point, direction);
  rtcOccluded1(scene_.get(), &ray, &arguments);
  return crossings.winding;
}

Assembly::Assembly(std::vector<Part> parts)
    : parts_(std::move(parts)), scene_(rtcNewScene(embree()), rtcReleaseScene) {
  for (const auto& [mesh, place] : parts_) {
    turns_.emplace_back(place.linear().inverse().transpose());
    const Eigen::Matrix4f matrix = place.matrix().cast<float>();
    RTCGeometry instance = rtcNewGeometry(embree(), RTC_GEOMETRY_TYPE_INSTANCE);
    rtcSetGeometryInstancedScene(instance, mesh->scene_.get());
    rtcSetGeometryTransform(instance, 0, RTC_FORMAT_FLOAT4X4_COLUMN_MAJOR, matrix.data());
    rtcCommitGeometry(instance);
    rtcAttachGeometry(scene_.get(), instance);
    rtcReleaseGeometry(instance);
  }
  rtcCommitScene(scene_.get());
}

std::optional<Assembly::Hit> Assembly::first_hit(const Vector3d& origin,
                                                 const Vector3d& direction) const {
  RTCRayHit query{ray_of(origin, direction), {}};
  query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
  rtcIntersect1(scene_.get(), &query);
  if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) return std::nullopt;
  const std::size_t part = query.hit.instID[0];
  const Vector3d normal =
      (turns_[part] * Vector3d(query.hit.Ng_x, query.hit.Ng_y, query.hit.Ng_z)).normalized();
  return Hit{{query.ray.tfar, normal.dot(direction) > 0 ? -normal : normal}, part};
}

}  // namespace chronofleet::detail
