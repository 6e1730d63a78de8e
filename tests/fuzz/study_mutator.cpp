// Changed bytes are seldom still TOML, so most changes to a study are to its values and lines.

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

namespace {

constexpr std::array odd_numbers{"0",
                                 "-0.0",
                                 "1",
                                 "-1",
                                 "2",
                                 "3",
                                 "0.5",
                                 "7",
                                 "40",
                                 "1000",
                                 "1e-9",
                                 "1e9",
                                 "1e-160",
                                 "1e160",
                                 "1e308",
                                 "-1e308",
                                 "5e-324",
                                 "nan",
                                 "inf",
                                 "100000000",
                                 "4294967296",
                                 "9007199254740993",
                                 "9223372036854775807",
                                 "-9223372036854775808",
                                 "1.0000000000000002"};
constexpr std::array odd_values{"[]",
                                "{}",
                                "''",
                                "true",
                                "false",
                                "'y'",
                                "'a'",
                                "'force'",
                                "[1]",
                                "[[]]",
                                "[[1, 2], [3]]",
                                "['a', 'a']",
                                "[1, 'x', true]",
                                "{ a = 1 }",
                                "{ y = [] }",
                                "{ force = [1, 2, 3] }",
                                "'1 / (y - y)'",
                                "['a > a']",
                                "{ choice = [1] }",
                                "{ grid = [1, 2] }",
                                "{ randint = [0, 2] }",
                                "{ normal = [0, 1] }",
                                "{ lognormal = [0, 1], step = 0.5 }",
                                "{ loguniform = [1, 2] }",
                                "{ spline = [0, 1], knots = 2, duration = 1 }",
                                "{ choice = ['x', [1, 2], { b = 1 }] }"};

class Editor {
 public:
  Editor(const std::uint8_t* data, std::size_t size, unsigned seed)
      : text_(reinterpret_cast<const char*>(data), size), random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % std::max<std::size_t>(count, 1); }

  void change_number() {
    const std::size_t start = text_.find_first_of("0123456789", below(text_.size()));
    if (start == std::string::npos) return;
    const std::size_t first = text_.find_last_not_of("0123456789.-", start) + 1;
    text_.replace(first, text_.find_first_not_of("0123456789.e-", start) - first, any(odd_numbers));
  }
  void change_value() {
    const std::size_t sign = text_.find('=', start_of_a_line(text_));
    if (sign == std::string::npos) return;
    text_.replace(sign + 1, text_.find('\n', sign) - sign - 1, any(odd_values));
  }
  void drop_line() {
    const std::size_t start = start_of_a_line(text_);
    text_.erase(start, text_.find('\n', start) - start);
  }
  void borrow_line(std::string_view other) {
    other.remove_prefix(start_of_a_line(other));
    text_.insert(start_of_a_line(text_), std::string(other.substr(0, other.find('\n'))) + "\n");
  }
  std::size_t copy_to(std::uint8_t* out, std::size_t most) const {
    return text_.copy(reinterpret_cast<char*>(out), most);
  }

 private:
  const char* any(const auto& choices) { return choices[below(choices.size())]; }
  std::size_t start_of_a_line(std::string_view text) {
    return text.rfind('\n', below(text.size())) + 1;
  }

  std::string text_;
  std::minstd_rand random_;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  Editor editor(data, size, seed);
  const std::size_t kind = editor.below(8);
  if (kind < 2) return LLVMFuzzerMutate(data, size, most);
  if (kind < 6) editor.change_number();
  if (kind == 6) editor.change_value();
  if (kind == 7) editor.drop_line();
  return editor.copy_to(data, most);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, std::size_t size,
                                                 const std::uint8_t* other, std::size_t other_size,
                                                 std::uint8_t* out, std::size_t most,
                                                 unsigned seed) {
  Editor editor(data, size, seed);
  editor.borrow_line({reinterpret_cast<const char*>(other), other_size});
  return editor.copy_to(out, most);
}
// NOLINTEND(readability-identifier-naming)
