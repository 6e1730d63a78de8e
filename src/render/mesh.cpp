#include "render/mesh.hpp"

#include <embree4/rtcore.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace chronofleet::detail {
namespace {

using Eigen::Vector3d;

bool is_oriented(const Triangles& triangles) {
  std::vector<std::pair<unsigned, unsigned>> edges;
  for (const auto& [a, b, c] : triangles.faces) edges.insert(edges.end(), {{a, b}, {b, c}, {c, a}});
  std::ranges::sort(edges);
  return std::ranges::adjacent_find(edges) == edges.end();
}

RTCScene scene_of(const Triangles& triangles) {
  // No pool of threads, which a forked worker would lack. It must outlive every scene.
  static RTCDeviceTy* const device = rtcNewDevice("threads=1");
  if (device == nullptr) throw std::runtime_error("Embree, which casts rays, cannot start.");
  RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
  const auto copy = [geometry](RTCBufferType type, RTCFormat format, const auto& items) {
    void* to = rtcSetNewGeometryBuffer(geometry, type, 0, format, sizeof items[0], items.size());
    if (to == nullptr) throw std::bad_alloc();
    std::memcpy(to, static_cast<const void*>(items.data()), items.size() * sizeof items[0]);
  };
  copy(RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, triangles.vertices);
  copy(RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, triangles.faces);
  rtcCommitGeometry(geometry);
  RTCScene scene = rtcNewScene(device);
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

Vector3d nearest_on_triangle(const std::array<Vector3d, 3>& corners, const Vector3d& point) {
  const Vector3d normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
  bool within = normal.squaredNorm() > 0;
  Vector3d nearest = corners[0];
  for (std::size_t i = 0; i < 3; ++i) {
    const Vector3d edge = corners[(i + 1) % 3] - corners[i], offset = point - corners[i];
    if (edge.cross(offset).dot(normal) > 0) continue;
    within = false;
    const double along = edge.dot(offset) / std::max(edge.squaredNorm(), 1e-300);
    const Vector3d on_edge = corners[i] + std::clamp(along, 0.0, 1.0) * edge;
    if ((on_edge - point).squaredNorm() < (nearest - point).squaredNorm()) nearest = on_edge;
  }
  if (!within) return nearest;
  return point - normal * (normal.dot(point - corners[0]) / normal.squaredNorm());
}

}  // namespace

Mesh::Mesh(Triangles triangles)
    : triangles_(std::move(triangles)),
      oriented_(is_oriented(triangles_)),
      scene_(scene_of(triangles_), rtcReleaseScene) {
  for (const Eigen::Vector3f& vertex : triangles_.vertices) bounds_.extend(vertex.cast<double>());
}

std::optional<Mesh::Hit> Mesh::first_hit(const Vector3d& origin, const Vector3d& direction) const {
  RTCRayHit query{ray_of(origin, direction), {}};
  query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
  rtcIntersect1(scene_.get(), &query);
  if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) return std::nullopt;
  // Again in double precision, since a stiff contact feels a float's rounding.
  const auto& [a, b, c] = triangles_.faces[query.hit.primID];
  const Vector3d corner = triangles_.vertices[a].cast<double>();
  const Vector3d normal = (triangles_.vertices[b].cast<double>() - corner)
                              .cross(triangles_.vertices[c].cast<double>() - corner)
                              .normalized();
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
    std::array<Vector3d, 3> corners;
    for (std::size_t i = 0; const unsigned vertex : own.triangles.faces[arguments->primID])
      corners[i++] = own.triangles.vertices[vertex].cast<double>();
    const Vector3d candidate = nearest_on_triangle(corners, own.point);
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

// By the winding number, which counts overlapping shells rightly, or else by parity.
bool Mesh::is_enclosed_along(const Vector3d& point, const Vector3d& direction) const {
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
  return oriented_ ? crossings.winding != 0 : crossings.winding % 2 != 0;
}

// Three rays vote, since one may leave by a hole. They follow no axis or diagonal of a design.
bool Mesh::contains(const Vector3d& point) const {
  if (!bounds_.contains(point)) return false;
  const bool first = is_enclosed_along(point, {0.3571, 0.4793, 0.8017});
  return first == is_enclosed_along(point, {-0.8017, 0.3571, -0.4793})
             ? first
             : is_enclosed_along(point, {0.4793, -0.8017, -0.3571});
}

}  // namespace chronofleet::detail
