#include <fmt/format.h>

#include <algorithm>
#include <chronofleet/monitor.hpp>
#include <memory>
#include <utility>

#include "core/clock.hpp"
#include "report/format.hpp"

namespace chronofleet {
namespace {

std::string figures(const Progress& progress) {
  std::string text = fmt::format("{}/{} trials", progress.ended, progress.budget);
  if (progress.seconds_left)
    text += fmt::format(", {} left", detail::duration(std::max(*progress.seconds_left, 1.0)));
  if (progress.best) text += fmt::format(", best {:.4g}", *progress.best);
  if (progress.failures > 0) text += fmt::format(", {} failed", progress.failures);
  return text;
}

class Display {
 public:
  Display(std::function<void(const std::string&)> write, int columns)
      : write_(std::move(write)), columns_(static_cast<std::size_t>(columns)) {}

  void message(const std::string& text) {
    write_((std::exchange(drawn_, 0) > 0 ? "\n" : "") + text + "\n");
  }

  void show(const Progress& progress) {
    if (columns_ > 0) return draw(progress);
    // Further apart as the study goes on, so that a week's log stays short.
    const double elapsed = detail::steady_seconds() - start_;
    if (!progress.last && (elapsed < next_line_ || progress.ended == logged_)) return;
    next_line_ = elapsed + std::clamp(elapsed / 4, 2.0, 600.0);
    logged_ = progress.ended;
    write_(figures(progress) + "\n");
  }

 private:
  void draw(const Progress& progress) {
    const std::size_t width = std::clamp<std::size_t>(columns_, 66, 96) - 60;
    const auto filled =
        static_cast<std::size_t>(static_cast<double>(width) * static_cast<double>(progress.ended) /
                                 static_cast<double>(progress.budget));
    std::string line = fmt::format("[{:.<{}}] {}", std::string(std::min(filled, width), '#'), width,
                                   figures(progress))
                           .substr(0, columns_ - 1);
    const std::size_t length = line.size();
    line.resize(std::max(length, drawn_), ' ');
    drawn_ = progress.last ? 0 : length;
    write_("\r" + line + (progress.last ? "\n" : ""));
  }

  std::function<void(const std::string&)> write_;
  std::size_t columns_;
  std::size_t drawn_ = 0;
  double start_ = detail::steady_seconds();
  double next_line_ = 1;
  std::int64_t logged_ = -1;
};

}  // namespace

Monitor text_monitor(std::function<void(const std::string&)> write, int columns) {
  const auto display = std::make_shared<Display>(std::move(write), columns);
  return {.progress = [display](const Progress& progress) { display->show(progress); },
          .message = [display](const std::string& text) { display->message(text); }};
}

}  // namespace chronofleet
