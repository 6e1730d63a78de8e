#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <vector>

#include "exec/protocol.hpp"

namespace chronofleet::detail {

/// Of one message between a driver and a host, roughly.
inline constexpr std::size_t file_bytes_at_once = std::size_t{4} << 20U;

/// The files, links and folders within `folder`, each folder before its contents. It need not
/// exist.
[[nodiscard]] std::vector<std::filesystem::directory_entry> contents_of(
    const std::filesystem::path& folder);

/// Takes files apart, for a driver on another machine.
class FileSender {
 public:
  /// Each piece is named from `folder`.
  FileSender(std::filesystem::path folder,
             const std::vector<std::filesystem::directory_entry>& files,
             FilePiece::Kind kind = FilePiece::Kind::trial);

  /// Empty once all is sent. Throws std::runtime_error if a file cannot be read, and then goes on
  /// with the next.
  [[nodiscard]] std::optional<FilePiece> next(std::size_t most_bytes);

 private:
  std::filesystem::path folder_;
  FilePiece::Kind kind_;
  /// Reversed, so that a folder comes off the end before what is in it.
  std::vector<std::filesystem::path> left_;
  std::ifstream file_;
};

/// Adds a piece to a trial's folder. Throws StoreError, or ProtocolError if it would lie outside.
void store_piece(const std::filesystem::path& folder, const FilePiece& piece);

}  // namespace chronofleet::detail
