#include "exec/cluster/relocate.hpp"

#include "exec/models/model_name.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

ModelSpec relocate(ModelSpec model, const fs::path& directory, const fs::path& mirror) {
  std::error_code not_a_path;
  const auto copy_of = [&mirror](const fs::path& file) { return mirror / file.relative_path(); };
  const auto was_sent = [&](const fs::path& file) {
    return file.is_absolute() && fs::exists(copy_of(file), not_a_path);
  };
  if (const ModelName name = parse_model(model); was_sent(name.file)) {
    if (name.kind == ModelName::Kind::saved) model.name = name.member + ":" + name.file;
    model.name.replace(model.name.find(name.file), name.file.size(), copy_of(name.file));
  }
  for (std::string& word : model.command) {
    // A program that is installed here too may need the files around it.
    const bool own = word.starts_with((directory / "").string());
    if (was_sent(word) && (own || !fs::exists(word, not_a_path))) word = copy_of(word);
  }
  for (std::string& file : model.templates) {
    if (was_sent(file)) file = copy_of(file);
  }
  return model;
}

}  // namespace chronofleet::detail
