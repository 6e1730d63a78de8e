#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <fmt/format.h>

#include <assimp/Importer.hpp>
#include <chronofleet/error.hpp>
#include <cmath>
#include <span>

#include "render/mesh.hpp"

namespace chronofleet::detail {

Triangles read_triangles(const std::filesystem::path& file, double scale) {
  if (!(scale > 0 && std::isfinite(scale)))
    throw InputError("scale", fmt::format("it is {}, but must be above 0.", scale));
  Assimp::Importer importer;
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, true);
  // Vertices that differ only in these are then joined.
  importer.SetPropertyInteger(AI_CONFIG_PP_RVC_FLAGS, aiComponent_NORMALS | aiComponent_COLORS |
                                                          aiComponent_TEXCOORDS |
                                                          aiComponent_TANGENTS_AND_BITANGENTS);
  const aiScene* scene = importer.ReadFile(
      file.string(), unsigned{aiProcess_Triangulate} | aiProcess_PreTransformVertices |
                         aiProcess_RemoveComponent | aiProcess_JoinIdenticalVertices |
                         aiProcess_ValidateDataStructure);
  const auto refusal = [&file](std::string_view cause) {
    return InputError(fmt::format("{}: {} Export the shape as an OBJ, STL, PLY, DAE or glTF file.",
                                  file.string(), cause));
  };
  if (scene == nullptr)
    throw refusal(fmt::format("it is no mesh ({}).", importer.GetErrorString()));
  Triangles all;
  for (const aiMesh* mesh : std::span(scene->mMeshes, scene->mNumMeshes)) {
    if ((mesh->mPrimitiveTypes & aiPrimitiveType_TRIANGLE) == 0) continue;
    const auto first = static_cast<unsigned>(all.vertices.size());
    for (const aiVector3D& v : std::span(mesh->mVertices, mesh->mNumVertices)) {
      all.vertices.emplace_back(Eigen::Vector3f(v.x, v.y, v.z) * static_cast<float>(scale));
      if (!all.vertices.back().allFinite()) throw refusal("a vertex is not finite.");
    }
    for (const aiFace& face : std::span(mesh->mFaces, mesh->mNumFaces)) {
      const unsigned* at = face.mIndices;
      if (face.mNumIndices == 3) all.faces.push_back({first + at[0], first + at[1], first + at[2]});
    }
  }
  if (all.faces.empty()) throw refusal("it has no faces.");
  return all;
}

}  // namespace chronofleet::detail
