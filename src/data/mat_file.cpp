#include "data/mat_file.hpp"

#include <fmt/format.h>
#include <matio.h>

#include <algorithm>
#include <chronofleet/error.hpp>
#include <fstream>
#include <memory>
#include <mutex>
#include <set>

#include "core/limits.hpp"
#include "core/names.hpp"
#include "data/measured_sheet.hpp"
#include "data/sheet_cells.hpp"

namespace chronofleet::detail {
namespace {

// Its message follows the file's name.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

// matio tells of a variable that it could read only in part through its log alone.
bool& has_complained() {
  thread_local bool complained = false;
  return complained;
}

std::size_t count_of(const matvar_t& variable) {
  std::size_t count = 1;
  for (int k = 0; k < variable.rank; ++k) count *= variable.dims[k];
  return count;
}

// Null unless the variable holds real numbers.
Value number_at(const matvar_t& variable, std::size_t index) {
  if (variable.data == nullptr || variable.isComplex != 0) return {};
  const auto as = [&]<class T>(T /*tag*/) -> Value {
    if ((index + 1) * sizeof(T) > variable.nbytes) return {};
    const auto number = static_cast<double>(static_cast<const T*>(variable.data)[index]);
    return variable.isLogical == 0 ? Value(number) : Value(number != 0 ? "true" : "false");
  };
  switch (variable.class_type) {
    case MAT_C_DOUBLE:
      return as(double{});
    case MAT_C_SINGLE:
      return as(float{});
    case MAT_C_INT8:
      return as(std::int8_t{});
    case MAT_C_UINT8:
      return as(std::uint8_t{});
    case MAT_C_INT16:
      return as(std::int16_t{});
    case MAT_C_UINT16:
      return as(std::uint16_t{});
    case MAT_C_INT32:
      return as(std::int32_t{});
    case MAT_C_UINT32:
      return as(std::uint32_t{});
    case MAT_C_INT64:
      return as(std::int64_t{});
    case MAT_C_UINT64:
      return as(std::uint64_t{});
    default:
      return {};
  }
}

// One number, a gap, or a line of text. Null for anything else.
Value cell_of(const matvar_t* variable) {
  if (variable == nullptr || count_of(*variable) == 0) return "NaN";
  if (variable->class_type != MAT_C_CHAR)
    return count_of(*variable) == 1 ? number_at(*variable, 0) : Value();
  if (variable->data == nullptr || variable->dims[0] != 1) return {};
  std::string text(static_cast<const char*>(variable->data), variable->nbytes);
  if (variable->data_type == MAT_T_UTF8) return text;
  std::erase(text, '\0');
  return std::ranges::all_of(text, [](char c) { return c >= ' '; }) ? Value(text) : Value();
}

class ColumnFinder {
 public:
  void add(matvar_t& variable, const std::string& name) {
    const std::size_t count = count_of(variable);
    if (variable.class_type == MAT_C_STRUCT) return add_fields(variable, name);
    if (count == 0) return;
    if (variable.class_type == MAT_C_CHAR) {
      if (const Value text = cell_of(&variable); text.is_text())
        sheet_parts::add_unit_note(name + " " + text.text(), unit_notes);
      return;
    }
    const auto entry = [&variable](std::size_t i) {
      return variable.class_type == MAT_C_CELL
                 ? cell_of(Mat_VarGetCell(&variable, static_cast<int>(i)))
                 : number_at(variable, i);
    };
    if (variable.rank != 2) return others.push_back(name);
    // The longer side of a matrix has the rows of the table.
    const bool tall = variable.dims[0] >= variable.dims[1];
    const std::size_t width = variable.dims[tall ? 1 : 0];
    const std::size_t length = count / width;
    for (std::size_t j = 0; j < width; ++j) {
      add_column(width == 1 ? name : fmt::format("{}:{}", name, j + 1), length,
                 [&](std::size_t i) { return entry(tall ? j * length + i : i * width + j); });
    }
  }

  void add_fields(matvar_t& structure, const std::string& name) {
    const std::size_t count = count_of(structure);
    for (unsigned k = 0; k < Mat_VarGetNumberOfFields(&structure); ++k) {
      const char* own = Mat_VarGetStructFieldnames(&structure)[k];
      const std::string field = (name.empty() ? "" : name + ".") + (own != nullptr ? own : "");
      const auto at = [&](std::size_t i) { return Mat_VarGetStructFieldByIndex(&structure, k, i); };
      if (count > 1) add_column(field, count, [&](std::size_t i) { return cell_of(at(i)); });
      if (count == 1 && at(0) != nullptr) add(*at(0), field);
    }
  }

  Table columns;
  std::vector<std::string> unit_notes;
  // Tables, objects, complex arrays and the like.
  std::vector<std::string> others;

 private:
  void add_column(const std::string& name, std::size_t length, const auto& entry) {
    cells_ += length;
    if (cells_ > most_cells || columns.size() >= most_names)
      throw Refusal("it is too large. Name the variable that you need as 'sheet'.");
    List column;
    column.reserve(length);
    for (std::size_t i = 0; i < length; ++i) {
      if (column.emplace_back(entry(i)).is_null()) return others.push_back(name);
    }
    columns.set(name, std::move(column));
  }

  std::size_t cells_ = 0;
};

// matio reads on beyond the end of a file of level 5. Each variable there starts with its size.
bool is_cut_short(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 128> header{};
  file.read(header.data(), header.size());
  if (std::string_view(&header[124], 4) != std::string_view("\0\1IM", 4)) return false;
  std::uintmax_t end = header.size();
  for (std::array<std::uint32_t, 2> tag{};
       file.read(reinterpret_cast<char*>(tag.data()), sizeof tag);) {
    end += sizeof tag + tag[1];
    file.seekg(static_cast<std::streamoff>(end));
  }
  return end != std::filesystem::file_size(path);
}

std::vector<Variable> read_variables(const std::filesystem::path& path) {
  static std::mutex library;
  const std::scoped_lock lock(library);
  has_complained() = false;
  Mat_LogInitFunc("", [](int level, const char* /*message*/) {
    has_complained() = has_complained() || level <= MATIO_LOG_LEVEL_CRITICAL;
  });
  const std::unique_ptr<mat_t, int (*)(mat_t*)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY),
                                                     Mat_Close);
  std::vector<Variable> variables;
  while (matvar_t* next = file ? Mat_VarReadNext(file.get()) : nullptr) {
    variables.emplace_back(next, Mat_VarFree);
    // MATLAB keeps the contents of objects in a variable with no name.
    if (next->name == nullptr || *next->name == '\0') variables.pop_back();
  }
  if (!file || has_complained() || is_cut_short(path))
    throw Refusal("this MAT file is damaged, cut short, or holds objects. Save its vectors again.");
  return variables;
}

ColumnFinder find_columns(const std::filesystem::path& path, const std::string& wanted) {
  std::vector<Variable> variables = read_variables(path);
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const Variable& variable : variables) names.emplace_back(variable->name);
  if (!wanted.empty()) {
    std::erase_if(variables, [&](const Variable& variable) { return variable->name != wanted; });
    if (variables.empty())
      throw Refusal(fmt::format("there is no variable '{}'. {}", wanted, suggest(wanted, names)));
  }
  ColumnFinder finder;
  for (const Variable& variable : variables) {
    if (variables.size() == 1 && variable->class_type == MAT_C_STRUCT) {
      finder.add_fields(*variable, "");
    } else {
      finder.add(*variable, variable->name);
    }
  }
  return finder;
}

// That of the chosen columns, or else of the times, or else of all but the single numbers.
std::size_t table_length(const Table& columns, const Table& chosen) {
  std::array<std::set<std::size_t>, 3> lengths;
  std::vector<std::string> described;
  for (const auto& [name, column] : columns) {
    const std::size_t length = column.list().size();
    if (std::ranges::count(chosen, Value(name), &Table::Entry::value) > 0)
      lengths[0].insert(length);
    if (length == 1) continue;
    if (name != "T" && is_time_heading(name)) lengths[1].insert(length);
    lengths[2].insert(length);
    described.push_back(fmt::format("{} ({})", name, length));
  }
  for (const std::set<std::size_t>& found : lengths) {
    if (found.size() == 1) return *found.begin();
    if (found.empty()) continue;
    throw Refusal(fmt::format(
        "its vectors differ in length: {:.400}. Choose those of one length with 'columns', or a "
        "variable with 'sheet'.",
        join_words(described)));
  }
  return 1;
}

}  // namespace

MatColumns read_mat_file(const std::filesystem::path& path, const DataFile& options) try {
  ColumnFinder finder = find_columns(path, options.sheet);
  const auto is_chosen = [&options](const std::string& name) {
    return std::ranges::count(options.columns, Value(name), &Table::Entry::value) > 0;
  };
  if (finder.columns.empty() || std::ranges::any_of(finder.others, is_chosen)) {
    throw Refusal(fmt::format(
        "{}. Save real vectors, or a structure of them; for a table, use table2struct or "
        "writetable.",
        finder.others.empty() ? "it has no vectors"
                              : fmt::format("{:.200} cannot be read", join_words(finder.others))));
  }
  const std::size_t length = table_length(finder.columns, options.columns);
  for (const std::string& name : finder.columns.names()) {
    if (finder.columns.at(name).list().size() != length) finder.columns.erase(name);
  }
  return {std::move(finder.columns), std::move(finder.unit_notes)};
} catch (const Refusal& error) {
  throw InputError(fmt::format("{}: {}", path.string(), error.what()));
}

}  // namespace chronofleet::detail
