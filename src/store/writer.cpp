#include "store/writer.hpp"

#include <bit>
#include <unordered_set>

#include "core/clock.hpp"
#include "core/json.hpp"
#include "store/folder.hpp"

namespace chronofleet::detail {
namespace {

static_assert(std::endian::native == std::endian::little,
              "arrays are stored as they lie in memory");

// With the commit itself, a trial is on disk within 50 ms of its end.
constexpr std::chrono::milliseconds grouping{25};
constexpr std::size_t most_queued_bytes = std::size_t{32} << 20U;
// A group takes no more rows once it is this old and has this many, so that a slow disk holds up
// only a flood of trials.
constexpr std::chrono::milliseconds longest_group{50};
constexpr std::size_t many_rows = 1024;

// These are rough sizes in memory.
std::size_t size_of(const Value& value);

std::size_t size_of(const Table& table) {
  std::size_t bytes = 0;
  for (const auto& [name, value] : table)
    bytes += sizeof(std::string) + name.size() + size_of(value);
  return bytes;
}

std::size_t size_of(const Value& value) {
  std::size_t bytes = sizeof(Value);
  if (value.is_text()) bytes += value.text().size();
  if (value.is_table()) bytes += size_of(value.table());
  if (value.is_list()) {
    for (const Value& item : value.list()) bytes += size_of(item);
  }
  return bytes;
}

std::size_t size_of(const Row& row) {
  const TrialRecord& trial = row.trial;
  std::size_t bytes = sizeof(Row) + size_of(trial.params) + size_of(row.note) + trial.error.size() +
                      trial.log.size() + 128 * trial.reports.size();
  for (const auto& entry : trial.outputs) {
    const auto* array = std::get_if<std::vector<double>>(&entry.value);
    bytes += sizeof(entry) + (array != nullptr ? array->size() * sizeof(double) : 0);
  }
  return bytes;
}

void put_meta(const Database& database, const Named<std::string>& meta) {
  Statement insert(database, "INSERT OR REPLACE INTO meta VALUES (?, ?)");
  for (const auto& [key, value] : meta) {
    // JSON as text, which is what SQLite's own functions take.
    if (value.starts_with('{')) {
      insert.with(std::string_view(key), std::string_view(value)).next();
    } else {
      insert.with(std::string_view(key), Blob{std::as_bytes(std::span(value))}).next();
    }
  }
}

// Moves aside the ended trials that `condition` picks with its one placeholder.
template <class Key>
void reopen(const Database& database, const std::string& condition, const Key& key, bool counts) {
  const std::string where = " WHERE status != 'pending' AND " + condition;
  for (const std::string& sql :
       {"INSERT INTO earlier_attempts SELECT * FROM trials" + where,
        "DELETE FROM arrays WHERE trial IN (SELECT number FROM trials" + where + ")",
        "DELETE FROM reports WHERE trial IN (SELECT number FROM trials" + where + ")",
        "UPDATE trials SET status = 'pending', outputs = '{}', objective = NULL, error = '', "
        "log = '', attempt = attempt + " +
            std::to_string(counts ? 1 : 0) + where}) {
    Statement(database, sql).with(key).next();
  }
}

class RowWriter {
 public:
  RowWriter(const Database& database, std::int64_t run)
      : run_(run),
        trials_(database,
                "INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                "?, ?)"),
        arrays_(database, "INSERT OR REPLACE INTO arrays VALUES (?, ?, ?)"),
        reports_(database, "INSERT OR REPLACE INTO reports VALUES (?, ?)") {}

  void write(const Row& row) {
    using Text = std::string_view;
    const TrialRecord& t = row.trial;
    Table outputs;
    for (const auto& [name, output] : t.outputs) {
      const auto* array = std::get_if<std::vector<double>>(&output);
      outputs.set(name, array != nullptr ? Value(List()) : to_value(output));
      if (array != nullptr)
        arrays_.with(t.number, Text(name), Blob{std::as_bytes(std::span(*array))}).next();
    }
    trials_
        .with(t.number, t.point, t.attempt, std::int64_t{t.seed},
              row.pending ? "pending" : to_string(t.status), Text(to_json(t.params)),
              Text(to_json(std::move(outputs))), t.objective, Text(t.error), Text(t.fingerprint),
              t.worker, t.started, t.seconds, Text(note_of(row)), Text(t.log), run_)
        .next();
    if (t.reports.empty()) return;
    List reports;
    for (const Report& report : t.reports)
      reports.emplace_back(List{report.step, to_table(report.metrics)});
    reports_.with(t.number, Text(to_json(std::move(reports)))).next();
  }

 private:
  static std::string note_of(const Row& row) {
    Table note = row.note;
    if (row.doubted) note.set(doubted_key, true);
    if (const auto& warnings = row.trial.warnings; !warnings.empty())
      note.set(warnings_key, List(warnings.begin(), warnings.end()));
    if (row.trial.continued) note.set(continued_key, true);
    return to_json(std::move(note));
  }

  std::int64_t run_;
  Statement trials_;
  Statement arrays_;
  Statement reports_;
};

}  // namespace

void create_store(const std::filesystem::path& folder, const Named<std::string>& meta) {
  const std::filesystem::path draft = folder / ".new.sqlite";
  std::filesystem::remove(draft);
  try {
    const Database database(draft, Database::Mode::create);
    database.execute("PRAGMA journal_mode = MEMORY");
    Transaction transaction(database);
    create_schema(database);
    put_meta(database, meta);
    transaction.commit();
  } catch (...) {
    std::filesystem::remove(draft);
    throw;
  }
  // A journal left from a store that was deleted would be applied to this one.
  for (const char* ending : {"-wal", "-shm", "-journal"})
    std::filesystem::remove(folder / (std::string(store_file) + ending));
  std::filesystem::rename(draft, folder / store_file);
}

StoreWriter::StoreWriter(const std::filesystem::path& folder, const Run& run,
                         const Named<std::string>& meta, const Revision& revision)
    : database_(open_store(folder)), start_(steady_seconds() - run.seconds) {
  database_.execute(allows_write_ahead_log(folder) ? "PRAGMA journal_mode = WAL"
                                                   : "PRAGMA journal_mode = DELETE");
  database_.execute("PRAGMA synchronous = FULL");
  Transaction transaction(database_);
  put_meta(database_, meta);
  database_.execute("DELETE FROM meta WHERE key = 'summary'");
  database_.execute("PRAGMA user_version = " + std::to_string(schema_version));
  for (const auto& [fingerprint, holds] : revision.holds) {
    Statement(database_,
              "UPDATE trials SET status = ? WHERE fingerprint = ? AND status IN ('complete', "
              "'outdated')")
        .with(to_string(holds ? Status::complete : Status::outdated), std::string_view(fingerprint))
        .next();
  }
  for (const Status status : revision.retry)
    reopen(database_, "status = ?", to_string(status), true);
  for (const std::int64_t number : revision.reopen) reopen(database_, "number = ?", number, true);
  Statement insert(database_, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, '') RETURNING id");
  insert.with(run.started, run.seconds, std::string_view(run.version), run.budget, run.workers,
              std::string_view(to_json(run.fingerprint)));
  while (insert.next()) run_ = insert.integer(0);
  transaction.commit();
  thread_ = std::thread([this] { work(); });
}

StoreWriter::~StoreWriter() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
  // Leaves one file, which can be copied or read anywhere. A reader may prevent it, harmlessly.
  database_.wait_at_most(200);
  if (!database_.has_lost_its_name()) database_.attempt("PRAGMA journal_mode = DELETE");
}

// A group that went on growing during a slow commit would make the next one slower still.
bool StoreWriter::group_is_full() const {
  return queue_bytes_ >= most_queued_bytes ||
         (queue_.size() >= many_rows &&
          std::chrono::steady_clock::now() >= first_queued_ + longest_group);
}

void StoreWriter::put(std::vector<Row> rows) {
  std::unique_lock lock(mutex_);
  if (group_is_full()) {
    changed_.notify_all();
    changed_.wait(lock, [this] { return failure_ || queue_.empty(); });
  }
  if (failure_) std::rethrow_exception(failure_);
  const bool was_empty = queue_.empty();
  if (was_empty) first_queued_ = std::chrono::steady_clock::now();
  for (Row& row : rows) {
    queue_bytes_ += size_of(row);
    queue_.push_back(std::move(row));
  }
  ++queued_;
  if (was_empty || queue_bytes_ >= most_queued_bytes) changed_.notify_all();
}

std::uint64_t StoreWriter::durable() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return durable_;
}

void StoreWriter::flush() {
  std::unique_lock lock(mutex_);
  urgent_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return failure_ || durable_ == queued_; });
  urgent_ = false;
  if (failure_) std::rethrow_exception(failure_);
}

void StoreWriter::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return closing_ || durable_ < queued_; });
    changed_.wait_for(lock, grouping, [this] { return closing_ || urgent_ || group_is_full(); });
    if (durable_ == queued_) return;
    const std::uint64_t included = queued_;
    {
      const std::vector<Row> rows = std::exchange(queue_, {});
      queue_bytes_ = 0;
      lock.unlock();
      changed_.notify_all();
      try {
        commit(rows);
      } catch (...) {
        lock.lock();
        failure_ = std::current_exception();
        changed_.notify_all();
        return;
      }
    }
    lock.lock();
    durable_ = included;
    changed_.notify_all();
  }
}

void StoreWriter::commit(const std::vector<Row>& rows) {
  std::unordered_set<std::int64_t> ended;
  for (const Row& row : rows) {
    if (!row.pending) ended.insert(row.trial.number);
  }
  Transaction transaction(database_);
  RowWriter writer(database_, run_);
  for (const Row& row : rows) {
    if (row.pending && (row.doubted || row.trial.attempt > 1)) {
      reopen(database_, "number = ?", row.trial.number, !row.doubted);
    } else if (!row.pending || !ended.contains(row.trial.number)) {
      writer.write(row);
    }
  }
  Statement(database_, "UPDATE runs SET seconds = ? WHERE id = ?")
      .with(steady_seconds() - start_, run_)
      .next();
  transaction.commit();
}

void StoreWriter::set_all_trials_aside() {
  flush();  // As in `finish`.
  Transaction transaction(database_);
  reopen(database_, "number >= ?", std::int64_t{0}, false);
  database_.execute("DELETE FROM trials");
  transaction.commit();
}

void StoreWriter::finish(const std::string& stop_reason, double seconds,
                         const std::string& summary) {
  flush();  // The thread is idle from here on, so the connection is ours.
  Transaction transaction(database_);
  Statement(database_, "UPDATE runs SET seconds = ?, stop_reason = ? WHERE id = ?")
      .with(seconds, std::string_view(stop_reason), run_)
      .next();
  if (!summary.empty()) put_meta(database_, {{"summary", summary}});
  transaction.commit();
}

}  // namespace chronofleet::detail
