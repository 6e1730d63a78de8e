#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>

#include "exec/cluster/checkpoint_transit.hpp"
#include "exec/cluster/relay.hpp"
#include "exec/cluster/stray_files.hpp"
#include "exec/executor.hpp"

namespace chronofleet::detail {

struct ClusterOptions {
  /// What the relay needs: where Ray is, a trial's resources, and the files to send.
  Table settings{};
  HostSetup host{};
  /// Where the trials' folders arrive, and where stray files do.
  std::filesystem::path trials_folder{};
  std::filesystem::path strays_folder{};
  /// The most trials at once.
  std::size_t workers = 1;
  std::function<void(const std::string&)> message{};
};

/// Workers on a Ray cluster: a host for each, in an actor that holds one trial's resources. Ray
/// places the actors; those that it cannot place yet are the demand that its autoscaler sees, and
/// start when a node joins. A trial that is lost with its host is run again.
class ClusterPool final : public Executor {
 public:
  explicit ClusterPool(ClusterOptions options);

  [[nodiscard]] const ModelCard* card() const override { return card_ ? &*card_ : nullptr; }
  [[nodiscard]] std::size_t capacity() const override { return capacity_; }
  [[nodiscard]] std::size_t slots() const override { return loaded_; }
  [[nodiscard]] std::size_t backlog() const override { return loaded_ * jobs_a_request(); }
  void expect(std::size_t jobs) override { expected_ = jobs; }
  void judge_reports(Judge judge) override { judge_ = std::move(judge); }
  void submit(Job job) override;
  std::vector<Attempt> poll(double seconds) override;
  [[nodiscard]] std::vector<Glimpse> running() const override;
  std::vector<std::int64_t> take_back_waiting() override;
  bool wind_down() override;

 private:
  struct Assignment {
    Job job;
    int losses = 0;
    double sent = 0;
  };
  struct Host {
    /// Empty until Ray has placed it.
    std::string node;
    bool joined_late = false;
    /// Of the study's files, since it cannot see them.
    bool has_copy = false;
    bool loaded = false;
    bool owes_reply = false;
    /// Its worker is to be replaced before the next job.
    bool suspect = false;
    /// It has had the Farewell, and is closed once it answers.
    bool leaving = false;
    /// In the order in which they run.
    std::deque<Assignment> jobs;
    /// Of the first job: its checkpoint on the way there, which the job follows, and on the way
    /// back.
    std::shared_ptr<CheckpointSender> departing;
    CheckpointReceiver arriving;
    std::optional<Glimpse> glimpse;
  };
  using Hosts = std::map<std::uint32_t, Host>;

  [[nodiscard]] std::size_t jobs_a_request() const;
  void resize();
  void release(Hosts::iterator host);
  void dispatch();
  [[nodiscard]] bool suits(const Host& host, const Job& job) const;
  [[nodiscard]] bool has_checkpoint(const Job& job) const;
  void send_checkpoint(Hosts::iterator host);
  void request(Hosts::iterator host, std::string body);
  void handle(const Envelope& envelope);
  void read_reply(Hosts::iterator host, std::string_view body);
  void end_job(Hosts::iterator host, Attempt attempt);
  void leave_out_faulty_nodes();
  /// False if it was left out.
  bool accept(Hosts::iterator host, const ModelCard& card);
  void refuse(Hosts::iterator host, std::string error);
  void leave_out(Hosts::iterator host, const std::string& reason);
  void lose(Hosts::iterator host, const std::string& cause);
  void close(Hosts::iterator host, Envelope::Kind how = Envelope::Kind::close);
  void report_waiting();
  [[nodiscard]] std::filesystem::path folder_of(const Assignment& assignment) const;
  void drop_partial_files(const Assignment& assignment) const;
  void tell(const std::string& text);

  ClusterOptions options_;
  Relay relay_;
  Judge judge_;
  std::optional<ModelCard> card_;
  bool connected_ = false;
  bool can_grow_ = false;
  std::size_t capacity_ = 0;
  std::size_t expected_;
  bool winding_down_ = false;

  Hosts hosts_;
  std::uint32_t next_host_ = 0;
  std::size_t loaded_ = 0;
  std::size_t lost_while_loading_ = 0;
  std::size_t most_hosts_ = 0;
  std::deque<Assignment> waiting_;
  std::vector<Attempt> ended_;
  StrayStore strays_;
  /// Rises at once with a slow trial, and falls slowly.
  double typical_seconds_ = 1;
  std::optional<double> waiting_since_;
  std::set<std::string> told_;
  std::set<std::string> proven_nodes_;
  /// Of every host that has been placed.
  std::map<std::int64_t, std::string> nodes_;
  /// By node: trials that failed there and then ran elsewhere, since it last completed one.
  std::map<std::string, int> strikes_;
};

}  // namespace chronofleet::detail
