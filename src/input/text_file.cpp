#include "input/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <simdutf.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chronofleet/error.hpp>
#include <cstdio>
#include <memory>
#include <string_view>
#include <system_error>

namespace chronofleet::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t most_megabytes = 256;
constexpr std::size_t most_bytes = most_megabytes << 20U;

[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view message) {
  throw InputError(fmt::format("{}: {}", path.string(), message));
}

// In blocks, because a pipe has no size to ask for.
std::string read_bytes(const std::filesystem::path& path) {
  const auto check_size = [&](std::uintmax_t size) {
    if (size <= most_bytes) return;
    refuse(path, fmt::format("the file is over {} MB. Keep only the rows and columns you need.",
                             most_megabytes));
  };
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    refuse(path, "this is a directory. Name a file in it.");
  }
  if (const auto size = std::filesystem::file_size(path, error); !error) check_size(size);

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  if (!file && errno == ENOENT) refuse(path, "there is no such file. Check the path.");
  std::string bytes;
  std::array<char, 65536> block{};
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    check_size(bytes.size());
  }
  if (!file || std::ferror(file.get())) {
    refuse(path, fmt::format("the file cannot be read ({}). Check the path and its permissions.",
                             std::generic_category().message(errno)));
  }
  return bytes;
}

char32_t byte_at(std::string_view bytes, std::size_t index) {
  return static_cast<unsigned char>(bytes[index]);
}

std::string to_utf8(std::string bytes, const std::string& encoding,
                    const std::filesystem::path& path) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    refuse(path, fmt::format("there is no encoding '{}'. Give one such as \"cp1251\" or "
                             "\"shift_jis\".",
                             encoding));
  }
  std::string text(4 * bytes.size(), '\0');
  std::array<char*, 2> next{bytes.data(), text.data()};
  std::array<std::size_t, 2> left{bytes.size(), text.size()};
  iconv(opened, next.data(), left.data(), &next[1], &left[1]);
  iconv_close(opened);
  text.resize(text.size() - left[1]);
  if (left[0] == 0) return text;
  throw InputError(
      fmt::format("{}:{}: this is not {} text, or is damaged or cut short. Save it again as UTF-8.",
                  path.string(), 1 + std::ranges::count(text, '\n'), encoding));
}

// Without a byte-order mark, UTF-16 shows in the zero high bytes of its ASCII characters.
bool is_utf16(std::string_view bytes, std::size_t high) {
  if (bytes.starts_with(high == 0 ? "\xFE\xFF" : "\xFF\xFE")) return true;
  const std::size_t pairs = std::min<std::size_t>(bytes.size() / 2, 256);
  std::size_t ascii = 0;
  for (std::size_t i = 0; i < pairs; ++i) {
    if (bytes[2 * i + high] == 0 && bytes[2 * i + 1 - high] != 0) ++ascii;
  }
  return 2 * ascii > pairs;
}

// A statistical detector, such as ICU's, takes a UTF-8 table headed "t,a (m/s²)" for Latin-2.
std::string decode(std::string bytes, std::string encoding, const std::filesystem::path& path) {
  constexpr auto mark = "\uFEFF"sv;
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    refuse(path, "this is a workbook or an archive, not text. Save it as CSV or plain text.");
  }
  if (encoding.empty())
    encoding = is_utf16(bytes, 0) ? "UTF-16BE" : is_utf16(bytes, 1) ? "UTF-16LE" : "";
  if (!encoding.empty()) bytes = to_utf8(std::move(bytes), encoding, path);
  if (bytes.starts_with(mark)) bytes.erase(0, mark.size());
  if (simdutf::validate_utf8(bytes.data(), bytes.size())) return bytes;
  // The five bytes that Windows-1252 leaves open must not make a file of numbers unreadable.
  std::ranges::replace_if(
      bytes, [](char c) { return "\x81\x8D\x8F\x90\x9D"sv.find(c) != std::string_view::npos; },
      '\xBF');
  return to_utf8(std::move(bytes), "Windows-1252", path);
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path, const std::string& encoding) {
  std::string text = decode(read_bytes(path), encoding, path);
  if (text.ends_with('\x1A')) text.pop_back();  // The end-of-file mark of DOS.

  std::size_t size = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '\r') {
      // CR CR LF is what CRLF becomes when it is written in text mode on Windows.
      if (text.compare(i, 3, "\r\r\n") == 0 || text[i + 1] == '\n') continue;
      c = '\n';
    } else if (byte_at(text, i) < 0x20 && (c < '\t' || c > '\f')) {
      const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, size), '\n');
      throw InputError(
          fmt::format("{}:{}: the byte {:#04x} is not text. Save the file as plain text in UTF-8.",
                      path.string(), line, static_cast<int>(c)));
    }
    text[size++] = c;
  }
  text.resize(size);
  return text;
}

}  // namespace chronofleet::detail
