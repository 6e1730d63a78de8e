#include <gtest/gtest.h>

#include "core/json.hpp"

namespace chronofleet::detail {
namespace {

TEST(Named, ManyNamesAreFoundAfterCopyingErasingAndJson) {
  Table table;
  for (int i = 0; i < 100; ++i) table.set(std::to_string(i), i);
  table.set("7", -7);
  table.erase("3");
  Table copy = table;
  copy.set("new", true);
  table = parse_json(to_json(copy)).table();
  EXPECT_EQ(table.names(), copy.names());
  EXPECT_EQ(table.size(), 100);
  EXPECT_FALSE(table.contains("3"));
  for (int i = 4; i < 100; ++i) EXPECT_EQ(table.at(std::to_string(i)), i == 7 ? -7 : i);
}

}  // namespace
}  // namespace chronofleet::detail
