#include "input/text_file.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <chronofleet/error.hpp>
#include <fstream>

namespace chronofleet::detail {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

class TextFile : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  std::string read(const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return read_text_file(path);
  }

  static auto refused(const std::string& text) {
    return ThrowsMessage<InputError>(HasSubstr(text));
  }

  std::filesystem::path path = testing::TempDir() + std::to_string(getpid()) + "_text.txt";
};

TEST_F(TextFile, KeepsUtf8AndDropsItsMark) {
  EXPECT_EQ(read("µ = 1 € 😀\n"), "µ = 1 € 😀\n");
  EXPECT_EQ(read("\uFEFFµ"), "µ");
  EXPECT_EQ(read(""), "");
}

TEST_F(TextFile, ConvertsLineEnds) {
  EXPECT_EQ(read("a\r\nb\rc\nd\r\r\ne\r\rf\r\x1A"), "a\nb\nc\nd\ne\n\nf\n");
}

TEST_F(TextFile, ConvertsWindows1252) { EXPECT_EQ(read("\xB5m \x80 \x96 \x9F\xE9"), "µm € – Ÿé"); }

TEST_F(TextFile, ConvertsUtf16) {
  EXPECT_EQ(read("\xFF\xFE\xB5\0\r\0\n\0\x3D\xD8\0\xDE"s), "µ\n😀");
  EXPECT_EQ(read("\xFE\xFF\0\xB5\x20\xAC"s), "µ€");
  EXPECT_EQ(read("x\0y\0"s), "xy");
  EXPECT_EQ(read("\0x\0y"s), "xy");
}

TEST_F(TextFile, RefusesWhatIsNotText) {
  EXPECT_THAT([&] { read("PK\3\4xl/"); }, refused("workbook"));
  EXPECT_THAT([&] { read("one\ntwo\0"s); }, refused("_text.txt:2: the byte 0x00"));
  EXPECT_THAT([&] { read("\xFF\xFEx\0y"s); }, refused("cut short"));
  EXPECT_THAT([&] { read("\xFF\xFE\x3D\xD8x\0"s); }, refused("damaged"));
}

TEST_F(TextFile, RefusesWhatCannotBeRead) {
  EXPECT_THAT([&] { return read_text_file(path); }, refused("no such file"));
  EXPECT_THAT([&] { return read_text_file(path.parent_path()); }, refused("directory"));
  read("");
  std::filesystem::resize_file(path, (256 << 20) + 1);
  EXPECT_THAT([&] { return read_text_file(path); }, refused("over 256 MB"));
}

}  // namespace
}  // namespace chronofleet::detail
