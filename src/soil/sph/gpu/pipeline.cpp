// The back end for a GPU. It is a library of its own, which is loaded only when it is asked for.

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <numbers>

#include "core/clock.hpp"
#include "core/spoiling.hpp"
#include "soil/sph/gpu/sort_kernels.hpp"
#include "soil/sph/gpu/step_kernels.hpp"

namespace chronofleet::detail::soil::gpu {
namespace {

// In flow, with the longest lists; and where most of the soil is out of reach.
constexpr double bytes_a_particle = 1300, bytes_a_stored_particle = 200;
// The loads that one thread sums.
constexpr Index fan_in = 32;

using Counter = thrust::counting_iterator<Index>;

// A fault leaves CUDA unusable for as long as the process lives.
template <class Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (const thrust::system_error& error) {
    spoil_process();
    throw std::runtime_error(std::string("the GPU failed: ") + error.what());
  }
}

// One round of sums, each of up to `fan_in` loads of one solid.
struct SumRound {
  explicit SumRound(Account& account) : bounds(account), sums(account) {}

  // `first` says where each solid's loads begin, and then where its sums do.
  void plan(std::vector<Index>& first) {
    std::vector<Index> starts;
    for (std::size_t solid = 0; solid + 1 < first.size(); ++solid) {
      const Index own = std::exchange(first[solid], static_cast<Index>(starts.size()));
      for (Index k = own; k < first[solid + 1]; k += fan_in) starts.push_back(k);
    }
    count = static_cast<Index>(starts.size());
    starts.push_back(std::exchange(first.back(), count));
    bounds.assign(starts);
    sums.fit(count);
  }

  Index count = 0;
  Buffer<Index> bounds;
  Buffer<Wrench> sums;
};

// Every call ends with the device at rest, since the next may come from another thread.
class Pipeline final : public Backend {
 public:
  Pipeline(const SoilOptions& options, Profile* profile) : options_(options), profile_(profile) {
    law_.assign({BoundaryLaw(options)});
    wait_for_device();
  }

  void add(std::vector<Particle> particles) override {
    added_.insert(added_.end(), particles.begin(), particles.end());
  }

  [[nodiscard]] std::vector<Particle> particles() const override {
    return guarded([this] {
      launch(set_.count, PutBack{set_, wrap_, store_.data()});
      std::vector<Particle> all = store_.fetch(stored_);
      all.insert(all.end(), added_.begin(), added_.end());
      return all;
    });
  }

  [[nodiscard]] std::optional<Room> room() const override {
    return Room{guarded(Account::spare_bytes) + static_cast<double>(account_.bytes()),
                options_.reach ? bytes_a_stored_particle : bytes_a_particle};
  }

  std::size_t sort(const Solids& solids, double skin) override {
    return guarded([&] {
      put_back();
      const DeviceSolids sent = sender_.send(solids);
      const double range = support_in_spacings * options_.spacing + skin;
      const Cells cells(range, options_.period);
      take_out(options_.reach ? give_roles(sent.subspan(solids.first_body)) : nullptr, cells);
      timed("sorting");
      list_neighbours(cells, range);
      timed("lists of neighbours");
      list_solids(sent, skin);
      timed("lists of solids");
      wait_for_device();
      return set_.moving;
    });
  }

  Extremes advance(const Step& step, double seconds, double sound, const Solids& solids,
                   std::span<Wrench> impulses) override {
    return guarded([&] {
      timed(nullptr);
      const DeviceSolids sent = sender_.send(solids);
      const cuda::std::span near(near_.data(), near_count_);
      timed("poses");
      launch(set_.count, PairGradient{set_, step, wrap_});
      timed("pairs: gradient");
      launch(near_count_, Touch{set_, law_.data(), sent, near});
      timed("contacts");
      launch(set_.count, Stress{set_, step});
      timed("stress");
      launch(set_.moving, PairMomentum{set_, step, wrap_});
      timed("pairs: momentum");
      launch(near_count_, Push{set_, law_.data(), sound, near, loads_.data()});
      timed("contacts");
      launch(set_.moving, Move{set_, step});
      timed("moving");
      add_impulses(seconds, impulses);
      const Extremes extremes = thrust::reduce(policy_with(scratch_), set_.extremes,
                                               set_.extremes + set_.count, Extremes{}, Greater{});
      timed("loads and extremes");
      return extremes;
    });
  }

 private:
  // Charges the time since the last call to `kernel`.
  void timed(const char* kernel) {
    if (profile_ == nullptr) return;
    wait_for_device();
    const double now = steady_seconds();
    if (kernel != nullptr) profile_->seconds[kernel] += now - last_time_;
    profile_->bytes = account_.most_bytes();
    last_time_ = now;
  }

  // After this, the store is whole, whether or not there is room for the rest.
  void put_back() {
    timed(nullptr);
    launch(set_.count, PutBack{set_, wrap_, store_.data()});
    wait_for_device();
    set_.count = set_.moving = near_count_ = 0;
    if (added_.empty()) return;
    store_.append(stored_, added_);
    wait_for_device();
    stored_ += static_cast<Index>(std::exchange(added_, {}).size());
  }

  // Into `origins_` and `keys_`, sorted. Returns how many have at least this role.
  Index choose(const Role* roles, Role least, const Cells& cells) {
    const auto policy = policy_with(scratch_);
    Index* chosen = origins_.fit(stored_);
    const auto count = static_cast<Index>(
        thrust::copy_if(policy, Counter(0), Counter(stored_), chosen, HasRole{roles, least}) -
        chosen);
    Key* keys = keys_.fit(count);
    launch(count, MakeKeys{store_.data(), chosen, {roles, Role::in_reach}, cells, keys});
    thrust::stable_sort_by_key(policy, keys, keys + count, chosen);
    return count;
  }

  const Role* give_roles(DeviceSolids bodies) {
    const Reach reach(options_);
    Role* roles = roles_.fit(stored_);
    launch(stored_, GiveRoles{store_.data(), reach, bodies, roles});
    const Cells cells(reach.rim, options_.period);
    if (const Index thrown = choose(roles, Role::thrown, cells); thrown > 0)
      launch(stored_,
             HoldThrown{store_.data(), origins_.data(), keys_.data(), thrown, cells, roles});
    return roles;
  }

  void take_out(const Role* roles, const Cells& cells) {
    const Index count = choose(roles, Role::held, cells);
    const auto moving = static_cast<Index>(thrust::count_if(
        policy_with(scratch_), Counter(0), Counter(stored_), HasRole{roles, Role::in_reach}));
    set_ = {.count = count,
            .moving = moving,
            .origins = origins_.data(),
            .shared = shared_.fit(count),
            .arrays = arrays_.fit(WorkingSet::array_count * count),
            .extremes = extremes_.fit(count),
            .lists = nullptr,
            .list_sizes = list_sizes_.fit(count),
            .capacity = set_.capacity};
    launch(count, TakeOut{set_, store_.data()});
  }

  void list_neighbours(const Cells& cells, double range) {
    const double usual = 4 * std::numbers::pi / 3 * std::pow(range / options_.spacing, 3);
    for (auto longest = std::max(set_.capacity, static_cast<Index>(1.2 * usual));;) {
      set_.capacity = longest;
      set_.lists = lists_.fit((std::size_t{set_.count} + WorkingSet::warp) * longest);
      launch(set_.count, ListNeighbours{set_, keys_.data(), cells});
      longest = thrust::reduce(policy_with(scratch_), set_.list_sizes, set_.list_sizes + set_.count,
                               Index{0}, Greater{});
      if (longest <= set_.capacity) return;
    }
  }

  void list_solids(DeviceSolids solids, double skin) {
    const auto policy = policy_with(scratch_);
    Index* first = first_near_.fit(set_.count + 1);
    ListSolids lister{set_, law_.data(), solids, skin, first};
    launch(set_.count, lister);
    const Index none = 0;
    copy_bytes(first + set_.count, &none, sizeof none);
    thrust::exclusive_scan(policy, first, first + set_.count + 1, first);
    const Index count = first_near_.fetch(1, set_.count).front();

    lister.near = near_.fit(count);
    lister.solid_of = solid_of_.fit(count);
    Index* order = order_.fit(count);
    loads_.fit(count);
    first_sum_.assign(solids.size() + 1, 0);
    if (count > 0) {
      launch(set_.count, lister);
      thrust::sequence(policy, order, order + count);
      thrust::stable_sort_by_key(policy, lister.solid_of, lister.solid_of + count, order);
      launch(count, GiveSlots{order, lister.near});
      thrust::lower_bound(policy, lister.solid_of, lister.solid_of + count, Counter(0),
                          Counter(static_cast<Index>(first_sum_.size())),
                          first_slot_.fit(first_sum_.size()));
      first_sum_ = first_slot_.fetch(first_sum_.size());
    }
    for (SumRound& round : rounds_) round.plan(first_sum_);
    near_count_ = count;
  }

  // In rounds of a fixed shape: CUB's sums by key are not the same in every run.
  void add_impulses(double seconds, std::span<Wrench> impulses) {
    const Wrench* loads = loads_.data();
    for (const SumRound& round : rounds_) {
      launch(round.count, SumLoads{loads, round.bounds.data(), round.sums.data()});
      loads = round.sums.data();
    }
    const std::vector<Wrench> sums = rounds_.back().sums.fetch(rounds_.back().count);
    for (std::size_t solid = 0; solid < impulses.size(); ++solid) {
      Wrench load;
      for (Index k = first_sum_[solid]; k < first_sum_[solid + 1]; ++k) load += sums[k];
      impulses[solid] = impulses[solid].plus(load, seconds);
      impulses[solid].area = std::max(impulses[solid].area, load.area);
    }
  }

  SoilOptions options_;
  Wrap wrap_{options_.period};
  Profile* profile_;
  double last_time_ = 0;

  Account account_;
  Scratch scratch_{account_};
  SolidSender sender_{account_};
  Buffer<BoundaryLaw> law_{account_};

  // Every particle, as of the last sorting, and those that have come since.
  Buffer<Particle> store_{account_};
  Index stored_ = 0;
  std::vector<Particle> added_;
  Buffer<Role> roles_{account_};

  WorkingSet set_;
  Buffer<Key> keys_{account_};
  Buffer<Shared> shared_{account_};
  Buffer<float> arrays_{account_};
  Buffer<Extremes> extremes_{account_};
  Buffer<Index> origins_{account_}, lists_{account_}, list_sizes_{account_};

  Index near_count_ = 0;
  Buffer<Near> near_{account_};
  Buffer<Wrench> loads_{account_};
  Buffer<Index> first_near_{account_}, solid_of_{account_}, order_{account_}, first_slot_{account_};
  std::array<SumRound, 2> rounds_{SumRound(account_), SumRound(account_)};
  // For each solid and one more, among the last round's sums.
  std::vector<Index> first_sum_;
};

class Library final : public Gpu {
 public:
  [[nodiscard]] std::string absence() const override { return guarded(device_absence); }
  [[nodiscard]] std::string name() const override { return guarded(device_name); }
  [[nodiscard]] std::unique_ptr<Backend> backend(const SoilOptions& options,
                                                 Profile* profile) const override {
    return guarded([&] { return std::make_unique<Pipeline>(options, profile); });
  }
};

}  // namespace
}  // namespace chronofleet::detail::soil::gpu

const chronofleet::detail::soil::Gpu* chronofleet::detail::soil::chronofleet_soil_gpu() {
  static const gpu::Library library;
  return &library;
}
