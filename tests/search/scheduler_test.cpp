#include "search/scheduler.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace chronofleet::detail {
namespace {

using Curve = std::function<double(double time)>;

Curve level(double value) {
  return [value](double) { return value; };
}

// Trials of 2 s, which report every 0.02 s.
struct Race {
  explicit Race(SchedulerOptions options = {}) : scheduler(options) {}

  // Returns the time that was simulated.
  double run(const Curve& curve, std::size_t compare_below = SIZE_MAX, double margin = 0) {
    const std::size_t number = history.samples().size();
    history.add({0.5}, {});
    double time = 0;
    for (int step = 0; step < 100; ++step) {
      time += 0.02;
      history.report(number, time, curve(time));
      if (scheduler.should_stop(history, number, compare_below)) {
        history.prune(number);
        return time;
      }
    }
    history.set_margins(number, {margin});
    history.complete(number, curve(time));
    return 2;
  }

  Domain domain{{{"x", uniform(0, 1)}}};
  History history{domain};
  Scheduler scheduler;
};

TEST(Scheduler, KeepsTheBestForAFractionOfTheTime) {
  for (const auto& [kind, share] :
       {std::pair(Scheduling::asha, 1.0 / 3), {Scheduling::hyperband, 0.5}}) {
    Race race({.kind = kind});
    Random random(1, 0);
    double simulated = 0;
    double best = HUGE_VAL;
    for (int trial = 0; trial < 100; ++trial) {
      const double end = random.uniform();
      const double early_error = 0.02 * random.normal();
      const Curve curve = [=](double time) {
        return end + (1 + early_error) * std::exp(-3 * time);
      };
      simulated += race.run(curve);
      best = std::min(best, curve(2));
    }
    EXPECT_NEAR(race.history.samples()[race.history.best().value()].objective, best, 1e-12);
    EXPECT_LT(simulated, share * 200);
  }
}

TEST(Scheduler, StopsNothingAtStepsThatPredictNothing) {
  for (const double scatter : {0.0, 1.0}) {
    Race race;
    Random random(2, 0);
    double simulated = 0;
    for (int trial = 0; trial < 100; ++trial) {
      const double early = scatter * random.uniform();
      const double end = random.uniform();
      const double time = race.run([=](double t) { return t < 0.5 ? early : end; });
      EXPECT_GE(time, 0.5);
      simulated += time;
    }
    EXPECT_LT(simulated, 100);
  }
}

TEST(Scheduler, StopsAtRungsOnly) {
  Race race({.min_step = 0.2, .max_step = 2, .factor = 2});
  EXPECT_EQ(race.run(level(1)), 2);
  EXPECT_NEAR(race.run(level(2)), 0.2, 1e-9);
  EXPECT_NEAR(race.run([](double time) { return time < 0.5 ? 0 : 3; }), 0.8, 1e-9);
  EXPECT_EQ(race.run([](double time) { return time < 1.7 ? 0 : 3; }), 2);
}

TEST(Scheduler, SparesTiesAndStopsNaN) {
  Race race({.min_step = 0.07});
  for (int trial = 0; trial < 10; ++trial) EXPECT_EQ(race.run(level(0)), 2);
  EXPECT_LT(race.run(level(NAN)), 0.1);
}

TEST(Scheduler, IgnoresLaterTrialsAndThoseBeyondTheLimits) {
  Race race({.min_step = 0.07, .max_step = 2});
  race.run(level(0), 0, 1);
  EXPECT_FALSE(race.history.best());
  EXPECT_EQ(race.run(level(1)), 2);
  EXPECT_EQ(race.run(level(2), 1), 2);
  EXPECT_LT(race.run(level(2), 2), 2);
}

TEST(Scheduler, HyperbandLetsSomeSlowStartersFinish) {
  for (const Scheduling kind : {Scheduling::asha, Scheduling::hyperband}) {
    Race race({.kind = kind, .min_step = 2.0 / 27});
    for (int trial = 0; trial < 50; ++trial) race.run(level(1));
    for (int trial = 0; trial < 20; ++trial)
      race.run([](double time) { return time < 0.5 ? 2 : 0; });
    EXPECT_EQ(race.history.best() >= 50U, kind == Scheduling::hyperband);
  }
}

TEST(Scheduler, ASecondAttemptReplacesTheReportsOfTheFirst) {
  Race race;
  race.history.add({0.5}, {});
  for (const double step : {1, 2, 3, 1}) race.history.report(0, step, step);
  EXPECT_EQ(race.history.samples()[0].curve.size(), 1U);
}

}  // namespace
}  // namespace chronofleet::detail
