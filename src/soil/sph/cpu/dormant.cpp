#include "soil/sph/cpu/dormant.hpp"

#include <algorithm>

namespace chronofleet::detail::soil {

Dormant::Dormant(const SoilOptions& options)
    : reach_(options), side_(Vector::Constant((support_in_spacings + 1) * options.spacing)) {
  for (const std::size_t axis : {0U, 1U}) {
    if (options.period[axis] == 0) continue;
    double& side = side_[static_cast<Eigen::Index>(axis)];
    wrap_[axis] = static_cast<int>(options.period[axis] / side);
    side = options.period[axis] / wrap_[axis];
  }
}

Dormant::Key Dormant::key_of(const Vector& point) const {
  const Eigen::Array3i key = (point.array() / side_.array()).min(1e9).max(-1e9).floor().cast<int>();
  return {key.x(), key.y(), key.z()};
}

void Dormant::put_away(const Particle& particle) {
  tiles_[wrapped(key_of(vector_at(particle, position)))].push_back(particle);
}

Dormant::Key Dormant::wrapped(Key key) const {
  for (const std::size_t axis : {0U, 1U}) {
    if (wrap_[axis] > 0) key[axis] = (key[axis] % wrap_[axis] + wrap_[axis]) % wrap_[axis];
  }
  return key;
}

void Dormant::list_tiles(const Mover& mover, std::vector<Claim>& claims) const {
  const Vector range = Vector::Constant(mover.reach + reach_.rim);
  const Key low = key_of(mover.bounds.min() - range), high = key_of(mover.bounds.max() + range);
  for (int x = low[0]; x <= high[0]; ++x) {
    for (int y = low[1]; y <= high[1]; ++y) {
      for (int z = low[2]; z <= high[2]; ++z) claims.push_back({wrapped({x, y, z}), &mover});
    }
  }
}

bool Dormant::is_near(const Particle& particle, const Mover& mover, double margin) const {
  const Vector point = vector_at(particle, position);
  if (mover.body != nullptr) return reach_.covers(*mover.body, mover.bounds, point, margin);
  const Vector& grain = mover.bounds.min();
  return (nearest_image(point, grain, reach_.period) - grain).squaredNorm() < margin * margin;
}

std::size_t Dormant::exchange(std::vector<Particle>& particles, std::span<const Solid> bodies) {
  std::vector<Mover> movers;
  for (const Solid& body : bodies) movers.push_back({body.bounds(), reach_.distance, &body});
  const auto is_in_reach = [&](const Particle& particle) {
    return std::ranges::any_of(std::span(movers).first(bodies.size()),
                               [&](const Mover& body) { return is_near(particle, body, 0); });
  };

  std::vector<Particle> held;
  auto kept = particles.begin();
  for (Particle& particle : particles) {
    if (is_in_reach(particle)) {
      *kept++ = particle;
    } else if (reach_.is_thrown(particle)) {
      movers.push_back({Eigen::AlignedBox3d(vector_at(particle, position)), 0, nullptr});
      *kept++ = particle;
    } else {
      std::fill_n(particle.row + velocity, 3, 0.0F);
      put_away(particle);
    }
  }
  particles.erase(kept, particles.end());

  std::vector<Claim> claims;
  for (const Mover& mover : movers) list_tiles(mover, claims);
  std::ranges::sort(claims, {}, &Claim::tile);
  for (auto first = claims.begin(), last = first; first != claims.end(); first = last) {
    last = std::find_if(first, claims.end(), [&](const Claim& c) { return c.tile != first->tile; });
    const auto tile = tiles_.find(first->tile);
    if (tile == tiles_.end()) continue;
    std::erase_if(tile->second, [&](const Particle& particle) {
      const bool wakes = std::any_of(first, last, [&](const Claim& claim) {
        return is_near(particle, *claim.mover, reach_.rim);
      });
      if (wakes) (is_in_reach(particle) ? particles : held).push_back(particle);
      return wakes;
    });
  }
  const std::size_t moving = particles.size();
  particles.insert(particles.end(), held.begin(), held.end());
  return moving;
}

void Dormant::append_to(std::vector<Particle>& particles) const {
  for (const auto& [key, tile] : tiles_)
    particles.insert(particles.end(), tile.begin(), tile.end());
}

}  // namespace chronofleet::detail::soil
