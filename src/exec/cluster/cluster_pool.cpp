#include "exec/cluster/cluster_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/clock.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "exec/checkpoint.hpp"
#include "exec/cluster/trial_files.hpp"
#include "exec/models/fingerprint.hpp"

namespace chronofleet::detail {
namespace {

using Kind = Envelope::Kind;

// A trial may be what kills its node, so it gets Ray's own default of three more chances.
constexpr int most_losses = 4;
constexpr int most_strikes = 3;
constexpr double seconds_before_saying_so = 15;

constexpr const char* about_copies =
    "A node that cannot see the study's directory has only a copy of it and of the model's code. "
    "List any other file that the model needs in 'inputs', and name it by a relative path.";

bool lacks_file(const std::string& text) {
  return text.find("No such file") != std::string::npos ||
         text.find("No module named") != std::string::npos;
}

}  // namespace

ClusterPool::ClusterPool(ClusterOptions options)
    : options_(std::move(options)),
      relay_(options_.settings, options_.host),
      expected_(options_.workers),
      strays_(options_.strays_folder) {}

void ClusterPool::submit(Job job) {
  if (job.fresh && job.failed_on) {
    if (const auto host = hosts_.find(static_cast<std::uint32_t>(*job.failed_on));
        host != hosts_.end())
      host->second.suspect = true;
  }
  waiting_.push_back({std::move(job)});
}

std::vector<Attempt> ClusterPool::poll(double seconds) {
  dispatch();
  resize();
  for (const Envelope& envelope : relay_.receive(seconds)) handle(envelope);
  leave_out_faulty_nodes();
  report_waiting();
  return std::exchange(ended_, {});
}

std::vector<Glimpse> ClusterPool::running() const {
  std::vector<Glimpse> jobs;
  for (const auto& [number, host] : hosts_) {
    if (host.glimpse) jobs.push_back(*host.glimpse);
  }
  return jobs;
}

std::vector<std::int64_t> ClusterPool::take_back_waiting() {
  std::vector<std::int64_t> numbers;
  for (; !waiting_.empty(); waiting_.pop_front()) numbers.push_back(waiting_.front().job.number);
  return numbers;
}

bool ClusterPool::wind_down() {
  winding_down_ = true;
  waiting_.clear();
  for (auto next = hosts_.begin(); next != hosts_.end();) release(next++);
  return hosts_.empty();
}

// A call through Ray costs about a millisecond, so trials that take less travel together.
std::size_t ClusterPool::jobs_a_request() const {
  return static_cast<std::size_t>(std::clamp(seconds_a_reply / 2 / typical_seconds_, 1.0, 100.0));
}

void ClusterPool::resize() {
  if (!connected_ || winding_down_) return;
  // Asking for every trial's host at once would swamp Ray. This lets a cluster double each round.
  const std::size_t spare = can_grow_ ? std::clamp<std::size_t>(loaded_, 16, 256) : 0;
  const std::size_t wanted = std::min({options_.workers, std::max<std::size_t>(expected_, 1),
                                       std::max(capacity_, loaded_ + spare)});
  while (hosts_.size() < wanted) {
    hosts_[next_host_];
    relay_.send({.kind = Kind::open, .host = next_host_++});
  }
  most_hosts_ = std::max(most_hosts_, hosts_.size());
  // Others may want the resources. Those that are furthest from running a trial go first.
  if (hosts_.size() <= wanted) return;
  auto staying = static_cast<std::size_t>(
      std::ranges::count_if(hosts_, [](const auto& host) { return !host.second.leaving; }));
  for (int stage = 0; stage < 3; ++stage) {
    for (auto next = hosts_.begin(); next != hosts_.end() && staying > wanted;) {
      const Host& host = next->second;
      const bool spared = stage == 0   ? !host.node.empty()
                          : stage == 1 ? host.loaded
                                       : host.owes_reply;
      if (const auto current = next++; !spared && !host.leaving) {
        release(current);
        --staying;
      }
    }
  }
}

// A worker may write files as it exits, and those in a copy have to be fetched.
void ClusterPool::release(Hosts::iterator entry) {
  Host& host = entry->second;
  if (host.leaving) return;
  if (!host.loaded || !host.has_copy || !host.jobs.empty()) return close(entry);
  if (host.owes_reply) return;
  host.leaving = true;
  host.loaded = false;
  --loaded_;
  std::string body;
  append_frame(body, Farewell{});
  request(entry, std::move(body));
}

// A job that looks into a failure says more on another node, if there is one.
bool ClusterPool::suits(const Host& host, const Job& job) const {
  const auto failed = nodes_.find(job.failed_on.value_or(-1));
  return failed == nodes_.end() || failed->second != host.node ||
         std::ranges::none_of(hosts_, [&host](const auto& other) {
           return other.second.loaded && other.second.node != host.node;
         });
}

void ClusterPool::dispatch() {
  if (waiting_.empty() || loaded_ == 0) return;
  const std::size_t most = std::min(jobs_a_request(), waiting_.size());
  for (auto entry = hosts_.begin(); entry != hosts_.end() && !waiting_.empty(); ++entry) {
    Host& host = entry->second;
    if (!host.loaded || host.owes_reply) continue;
    auto next =
        std::ranges::find_if(waiting_, [&](const Assignment& one) { return suits(host, one.job); });
    if (next == waiting_.end()) continue;
    if (has_checkpoint(next->job)) {
      host.departing = std::make_shared<CheckpointSender>(
          next->job.number, checkpoint_shelf(options_.trials_folder, next->job.number));
    }
    std::string body;
    // One that has been lost travels alone, so that no other is blamed with it.
    do {
      Assignment& assignment = host.jobs.emplace_back(std::move(*next));
      next = waiting_.erase(next);
      assignment.sent = calendar_seconds();
      if (std::exchange(host.suspect, false)) assignment.job.fresh = true;
      append_frame(body, assignment.job);
    } while (!host.departing && host.jobs.size() < most && waiting_.size() >= loaded_ &&
             next != waiting_.end() && host.jobs.back().losses + next->losses == 0 &&
             suits(host, next->job) && !has_checkpoint(next->job));
    if (host.departing) {
      send_checkpoint(entry);
    } else {
      request(entry, std::move(body));
    }
  }
}

bool ClusterPool::has_checkpoint(const Job& job) const {
  return job.resumable && recover_shelf(checkpoint_shelf(options_.trials_folder, job.number));
}

void ClusterPool::send_checkpoint(Hosts::iterator entry) {
  Host& host = entry->second;
  std::string body;
  if (host.departing->send(body)) {
    host.departing.reset();
    append_frame(body, host.jobs.front().job);
  }
  request(entry, std::move(body));
}

void ClusterPool::request(Hosts::iterator host, std::string body) {
  host->second.owes_reply = true;
  relay_.send({.host = host->first, .body = std::move(body)});
}

void ClusterPool::handle(const Envelope& envelope) {
  const auto news = [&envelope] { return parse_json(envelope.body).table(); };
  if (envelope.kind == Kind::failed) throw InputError("run.ray", news().at("error").text());
  if (envelope.kind == Kind::connected) {
    connected_ = true;
    capacity_ = static_cast<std::size_t>(news().at("capacity").integer());
    can_grow_ = news().at("can_grow").boolean();
    if (const std::string notice = news().at("notice").text(); !notice.empty()) tell(notice);
    return;
  }
  const auto host = hosts_.find(envelope.host);
  if (host == hosts_.end()) return;  // We closed it meanwhile.
  if (envelope.kind == Kind::data) return read_reply(host, envelope.body);
  if (envelope.kind == Kind::lost) return lose(host, envelope.body);

  const Table placed = news();
  host->second.node = nodes_[host->first] = placed.at("node").text();
  strays_.abandon(host->first);  // One of an earlier run.
  host->second.has_copy = placed.at("has_copy").boolean();
  host->second.joined_late = placed.at("joined_late").boolean();
  if (const std::string& error = placed.at("error").text(); !error.empty())
    return refuse(host, error);
  std::string body;
  append_frame(body, options_.host);
  request(host, std::move(body));
}

void ClusterPool::read_reply(Hosts::iterator entry, std::string_view body) {
  Host& host = entry->second;
  host.owes_reply = false;
  if (host.departing) return send_checkpoint(entry);
  std::string answer;
  std::vector<Assignment> returned;
  while (auto message = take_frame(body)) {
    if (host.arriving.take(options_.trials_folder, *message)) continue;
    if (const auto* card = std::get_if<ModelCard>(&*message)) {
      if (!accept(entry, *card)) return;
    } else if (const auto* failure = std::get_if<LoadFailure>(&*message)) {
      return refuse(entry, failure->error);
    } else if (const auto* report = std::get_if<Report>(&*message)) {
      append_frame(answer, Verdict{judge_(host.jobs.at(0).job.number, *report).value()});
    } else if (auto* glimpse = std::get_if<Glimpse>(&*message)) {
      host.glimpse = std::move(*glimpse);
    } else if (auto* piece = std::get_if<FilePiece>(&*message);
               piece != nullptr && piece->kind == FilePiece::Kind::stray) {
      strays_.add(entry->first, std::move(*piece));
      tell(
          fmt::format("What the model writes beside its code on a node comes back into {}/, in "
                      "the study's folder.",
                      options_.strays_folder.filename().string()));
    } else if (piece != nullptr) {
      store_piece(folder_of(host.jobs.at(0)), *piece);
    } else if (auto* attempt = std::get_if<Attempt>(&*message)) {
      end_job(entry, std::move(*attempt));
      answer.clear();
    } else if (std::holds_alternative<Farewell>(*message)) {
      return close(entry);
    } else {
      const auto unstarted = std::ranges::find(host.jobs, std::get<Job>(*message).number,
                                               [](const Assignment& a) { return a.job.number; });
      returned.push_back(std::move(*unstarted));
      host.jobs.erase(unstarted);
      typical_seconds_ = std::max(typical_seconds_, seconds_a_reply / 2);
    }
  }
  waiting_.insert(waiting_.begin(), returned.begin(), returned.end());
  if (!host.jobs.empty() || host.leaving) request(entry, std::move(answer));
}

void ClusterPool::end_job(Hosts::iterator entry, Attempt attempt) {
  Host& host = entry->second;
  TrialRecord& trial = attempt.trial;
  typical_seconds_ = std::max(trial.seconds, 0.8 * typical_seconds_ + 0.2 * trial.seconds);
  trial.worker = entry->first;
  if (host.has_copy && trial.status == Status::failed && lacks_file(trial.error + trial.log))
    tell(about_copies);
  if (trial.status == Status::complete) {
    const Job& job = host.jobs.at(0).job;
    if (job.failed_on && !job.control) ++strikes_[nodes_[*job.failed_on]];
    strikes_.erase(host.node);
  }
  ended_.push_back(std::move(attempt));
  host.jobs.pop_front();
  host.glimpse.reset();
  host.arriving.abandon();
}

// Such a node fails quickly, so it would be given most of the trials.
void ClusterPool::leave_out_faulty_nodes() {
  for (const auto& [node, strikes] : strikes_) {
    if (strikes < most_strikes) continue;
    for (auto next = hosts_.begin(); next != hosts_.end();) {
      if (const auto host = next++; host->second.node == node && !host->second.leaving)
        leave_out(host, "trials that fail there run on other nodes.");
    }
  }
}

bool ClusterPool::accept(Hosts::iterator host, const ModelCard& card) {
  if (!card_) card_ = card;
  if (const auto parts = changed_parts(card_->fingerprint, card.fingerprint); !parts.empty()) {
    leave_out(host, fmt::format("its model is not the one that this run began with: see {:.300}.",
                                join_words(parts)));
    return false;
  }
  host->second.loaded = true;
  proven_nodes_.insert(host->second.node);
  ++loaded_;
  lost_while_loading_ = 0;
  return true;
}

void ClusterPool::refuse(Hosts::iterator entry, std::string error) {
  const Host& host = entry->second;
  if (host.has_copy && lacks_file(error)) error += fmt::format("\n{}", about_copies);
  // A node that turns up or turns bad in mid-study must not end it.
  if (card_ && (loaded_ > 0 || can_grow_) &&
      (host.joined_late || proven_nodes_.contains(host.node)))
    return leave_out(entry, error);
  throw InputError("run.ray", fmt::format("node {} cannot run the study: {}", host.node, error));
}

void ClusterPool::leave_out(Hosts::iterator host, const std::string& reason) {
  tell(fmt::format("Going on without node {}, which cannot run the study: {}", host->second.node,
                   reason));
  const std::deque<Assignment>& jobs = host->second.jobs;
  if (!jobs.empty()) drop_partial_files(jobs.front());
  waiting_.insert(waiting_.begin(), jobs.begin(), jobs.end());
  close(host, Kind::shun);
}

void ClusterPool::lose(Hosts::iterator entry, const std::string& cause) {
  Host host = entry->second;
  close(entry);
  // Every host may have been placed on one node that has died, so it takes three such waves.
  if (!host.loaded && !host.leaving && ++lost_while_loading_ > 3 * most_hosts_)
    throw std::runtime_error(
        "Ray's workers keep dying before they have loaded the model. Check that RAY_AUTH_MODE is "
        "the same here and on every node, and that they have memory free. Ray says: " +
        cause);
  if (host.loaded)
    tell(fmt::format("Lost a worker on node {}. Unfinished trials run again.", host.node));
  for (; !host.jobs.empty(); host.jobs.pop_back()) {
    Assignment& assignment = host.jobs.back();
    drop_partial_files(assignment);
    if (++assignment.losses < most_losses) {
      waiting_.push_front(std::move(assignment));
      continue;
    }
    ended_.emplace_back().trial = {
        .number = assignment.job.number,
        .seed = assignment.job.seed,
        .status = Status::crashed,
        .error = fmt::format("its Ray worker or node died {} times while running it, so the trial "
                             "may be the cause: too much memory, say",
                             most_losses),
        .log = fmt::format("On node {}: {}", host.node, cause),
        .started = assignment.sent,
        .seconds = calendar_seconds() - assignment.sent};
  }
  // Idle hosts may have died with it, and each would use up one of a trial's chances.
  for (auto other = hosts_.begin(); other != hosts_.end(); ++other) {
    if (other->second.loaded && !other->second.owes_reply && other->second.node == host.node)
      request(other, "");
  }
}

void ClusterPool::close(Hosts::iterator host, Kind how) {
  relay_.send({.kind = how, .host = host->first});
  strays_.abandon(host->first);
  host->second.arriving.abandon();
  if (host->second.loaded) --loaded_;
  hosts_.erase(host);
}

void ClusterPool::report_waiting() {
  if (!connected_ || loaded_ > 0 ||
      std::ranges::any_of(hosts_, [](const auto& host) { return !host.second.node.empty(); })) {
    waiting_since_.reset();
  } else if (!waiting_since_) {
    waiting_since_ = steady_seconds();
  } else if (steady_seconds() > *waiting_since_ + seconds_before_saying_so) {
    tell(
        "Waiting for Ray: it has not placed a worker yet. Are the nodes busy, or gone? See `ray "
        "status`.");
  }
}

std::filesystem::path ClusterPool::folder_of(const Assignment& assignment) const {
  return options_.trials_folder / assignment.job.folder();
}

// A job starts with no folder, so all that is there came from the host that has gone.
void ClusterPool::drop_partial_files(const Assignment& assignment) const {
  std::error_code ignored;
  std::filesystem::remove_all(folder_of(assignment), ignored);
}

void ClusterPool::tell(const std::string& text) {
  if (options_.message && told_.insert(text).second) options_.message(text);
}

}  // namespace chronofleet::detail
