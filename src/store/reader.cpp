#include "store/reader.hpp"

#include <fmt/format.h>

#include <cstring>

#include "core/interruption.hpp"
#include "core/json.hpp"
#include "store/folder.hpp"

namespace chronofleet::detail {
namespace {

Table table_at(const Statement& statement, int column) {
  return parse_json(statement.bytes(column)).table();
}

// Format 1 has them as marked lines of the log.
std::vector<std::string> warnings_of(const Row& row) {
  std::vector<std::string> warnings;
  if (const Value* noted = row.note.find(warnings_key)) {
    for (const Value& warning : noted->list()) warnings.push_back(warning.text());
  }
  constexpr std::string_view mark = "Surrogate warning: ";
  const std::string& log = row.trial.log;
  for (std::size_t at = 0; (at = log.find(mark, at)) != std::string::npos;) {
    at += mark.size();
    warnings.push_back(log.substr(at, log.find('\n', at) - at));
  }
  return warnings;
}

Row read_row(const Statement& s) {
  Row row{.pending = s.bytes(4) == "pending", .note = table_at(s, 13)};
  row.trial = {.number = s.integer(0),
               .point = s.integer(1),
               .attempt = s.integer(2),
               .seed = static_cast<std::uint32_t>(s.integer(3)),
               .params = table_at(s, 5),
               .objective = s.is_null(7) ? std::nullopt : std::optional(s.number(7)),
               .error = s.text(8),
               .log = s.text(14),
               .fingerprint = s.text(9),
               .worker = s.integer(10),
               .started = s.number(11),
               .seconds = s.number(12)};
  if (!row.pending) row.trial.status = parse_status(s.bytes(4));
  // It stays in the store, in case that model comes back.
  if (row.trial.status == Status::outdated) row.trial.objective.reset();
  row.doubted = !row.pending && row.note.contains(doubted_key);
  if (!row.pending) row.trial.warnings = warnings_of(row);
  row.trial.continued = row.note.contains(continued_key);
  for (const char* key : {doubted_key, files_key, warnings_key, continued_key}) row.note.erase(key);
  for (const auto& [name, value] : table_at(s, 6))
    row.trial.outputs.set(name, to_output(value).value());
  if (s.is_null(15)) return row;
  const Value reports = parse_json(s.bytes(15));
  for (const Value& pair : reports.list()) {
    Report& report = row.trial.reports.emplace_back(Report{pair.list().at(0).number()});
    for (const auto& [name, metric] : pair.list().at(1).table())
      report.metrics.set(name, std::get<double>(to_output(metric).value()));
  }
  return row;
}

[[noreturn]] void refuse_trial(const Database& database, const Statement& statement) {
  database.refuse_as_damaged(fmt::format("trial {} cannot be read", statement.integer(0)));
}

Row read_sound_row(const Database& database, const Statement& statement) {
  try {
    return read_row(statement);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    refuse_trial(database, statement);
  }
}

}  // namespace

StoreReader::StoreReader(const std::filesystem::path& folder, std::optional<double> begun)
    : database_(open_store(folder)) {
  if (!begun || *begun == this->begun()) return;
  throw InputError(fmt::format(
      "{} now holds another study, not the one that this result came from. Give each study a "
      "folder of its own, or load this one from wherever it was moved to.",
      shown(folder)));
}

double StoreReader::begun() const {
  Statement first(database_, "SELECT started FROM runs ORDER BY id LIMIT 1");
  return first.next() ? first.number(0) : 0;
}

std::int64_t StoreReader::count(Status status) const {
  Statement select(database_, "SELECT count(*) FROM trials WHERE status = ?");
  return select.with(to_string(status)).next() ? select.integer(0) : 0;
}

bool StoreReader::has_open_trials() const {
  Statement select(database_,
                   "SELECT 1 FROM trials WHERE status = 'pending' OR (status != 'complete' AND "
                   "json_extract(note, '$.' || ?))");
  return select.with(std::string_view(doubted_key)).next();
}

std::vector<Table> StoreReader::files_of_last_run() const {
  Statement select(
      database_,
      "SELECT json_extract(note, '$.' || ?) AS files FROM (SELECT note, run FROM trials "
      "UNION ALL SELECT note, run FROM earlier_attempts) WHERE run = (SELECT max(id) "
      "FROM runs) AND files IS NOT NULL");
  std::vector<Table> files;
  for (select.with(std::string_view(files_key)); select.next();)
    files.push_back(table_at(select, 0));
  return files;
}

std::vector<std::string> StoreReader::fingerprints() const {
  Statement select(
      database_,
      "SELECT fingerprint FROM (SELECT fingerprint, run, started FROM trials UNION ALL "
      "SELECT fingerprint, run, started FROM earlier_attempts) WHERE fingerprint != '' "
      "GROUP BY fingerprint ORDER BY min(run), min(started)");
  std::vector<std::string> found;
  while (select.next()) found.push_back(select.text(0));
  return found;
}

void StoreReader::check_whole() const {
  Statement check(database_, "PRAGMA quick_check(1)");
  if (check.next() && check.bytes(0) != "ok") database_.refuse_as_damaged("a page cannot be read");
  Statement rows(database_,
                 "SELECT number FROM trials WHERE NOT (json_valid(params) AND json_valid(outputs) "
                 "AND json_valid(note))");
  if (rows.next()) refuse_trial(database_, rows);
}

std::optional<std::string> StoreReader::meta(std::string_view key) const {
  Statement select(database_, "SELECT value FROM meta WHERE key = ?");
  return select.with(key).next() ? std::optional(select.text(0)) : std::nullopt;
}

std::vector<Run> StoreReader::runs() const {
  Statement s(database_,
              "SELECT started, seconds, version, budget, workers, fingerprint, stop_reason FROM "
              "runs ORDER BY id");
  std::vector<Run> runs;
  while (s.next())
    runs.push_back({s.number(0), s.number(1), s.text(2), s.integer(3), s.integer(4), table_at(s, 5),
                    s.text(6)});
  return runs;
}

std::vector<Row> StoreReader::read_rows(std::int64_t first, std::int64_t count, bool arrays) const {
  Statement trials(
      database_,
      "SELECT number, point, attempt, seed, status, params, outputs, objective, error, "
      "fingerprint, worker, "
      "started, seconds, note, log, reports FROM trials LEFT JOIN reports ON trial = number "
      "WHERE number >= ? ORDER BY number LIMIT ?");
  Statement arrays_of(database_, "SELECT name, data FROM arrays WHERE trial = ?");
  constexpr std::size_t most_bytes = std::size_t{8} << 20U;
  std::size_t bytes = 0;
  std::vector<Row> rows;
  for (trials.with(first, count); bytes < most_bytes && trials.next();) {
    TrialRecord& trial = rows.emplace_back(read_sound_row(database_, trials)).trial;
    for (arrays_of.with(trial.number); arrays && arrays_of.next();) {
      const std::string_view data = arrays_of.bytes(1);
      std::vector<double> values(data.size() / sizeof(double));
      if (!values.empty()) std::memcpy(values.data(), data.data(), values.size() * sizeof(double));
      trial.outputs.set(arrays_of.bytes(0), std::move(values));
      bytes += data.size();
    }
  }
  return rows;
}

void StoreReader::scan(bool arrays, const std::function<void(Row&)>& visit) const {
  // A few at a time: with a rollback journal, a commit has to wait for each read to end.
  constexpr std::int64_t at_a_time = 256;
  std::int64_t next = 0;
  for (std::vector<Row> rows; !(rows = read_rows(next, at_a_time, arrays)).empty();) {
    next = rows.back().trial.number + 1;
    for (Row& row : rows) {
      check_interruption();
      visit(row);
    }
  }
}

std::optional<Row> StoreReader::row(std::int64_t number) const {
  std::vector<Row> rows = read_rows(number, 1, true);
  return !rows.empty() && rows[0].trial.number == number ? std::optional(std::move(rows[0]))
                                                         : std::nullopt;
}

}  // namespace chronofleet::detail
