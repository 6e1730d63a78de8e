#include "study/triage.hpp"

#include <gmock/gmock.h>

namespace chronofleet::detail {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Plays the loop's part, with one worker and a budget of 100.
class TriageTest : public testing::Test {
 protected:
  void pass(std::int64_t number) { triage.passed({.number = number}, triage.now()); }
  void fail(std::int64_t number, const std::string& error) {
    triage.failed({.trial = {.number = number, .status = Status::failed, .error = error}}, false);
  }

  std::vector<std::int64_t> counted;
  std::vector<std::int64_t> rerun;
  std::map<std::int64_t, bool> doubted;
  Triage::Actions actions{
      .count = [this](Row& row) { counted.push_back(row.trial.number); },
      .store = [this](const Row& row) { doubted[row.trial.number] = row.doubted; },
      .run_again = [this](const Row& row, bool) { rerun.push_back(row.trial.number); }};
  Triage triage{actions, 100, false, true};
};

TEST_F(TriageTest, AFailureThatRepeatsIsCountedAfterOneRecheck) {
  pass(0);
  fail(1, "diverged");
  fail(2, "diverged");
  EXPECT_THAT(counted, IsEmpty());
  pass(3);
  EXPECT_THAT(rerun, ElementsAre(2));
  fail(2, "diverged");
  EXPECT_THAT(counted, ElementsAre(1, 2));
  EXPECT_TRUE(triage.settled());
}

TEST_F(TriageTest, ARecheckThatPassesVoidsItsWholeKind) {
  pass(0);
  for (const std::int64_t number : {1, 2, 3}) fail(number, "no licence");
  pass(4);
  pass(3);
  EXPECT_THAT(rerun, ElementsAre(3, 1, 2));
  EXPECT_THAT(counted, IsEmpty());
}

TEST_F(TriageTest, ASearchRestartsToRecheckALoneFailureBeforeItsFirstResult) {
  triage = Triage(actions, 100, true, true);
  fail(0, "no licence");
  pass(1);
  EXPECT_EQ(triage.restart(), Triage::Restart::to_recheck);
}

TEST_F(TriageTest, AFailureUnlikeTheUsualOnesIsRecheckedWithNoRunToSpare) {
  triage = Triage(actions, 0, false, true);
  pass(0);
  fail(1, "diverged");
  pass(2);
  fail(3, "no licence");
  pass(4);
  EXPECT_THAT(counted, ElementsAre(1));
  EXPECT_THAT(rerun, ElementsAre(3));
}

TEST_F(TriageTest, AFailureThatOnlyRerunsHaveHadStaysInDoubt) {
  pass(0);
  fail(1, "diverged");
  pass(2);
  const Attempt control{{.status = Status::failed, .error = "no licence"}};
  // An outage begins as trial 1 is rechecked, and nothing else is left to run.
  for (std::size_t reruns = 0; !triage.settled();) {
    if (reruns < rerun.size()) {
      fail(rerun[reruns++], "no licence");
    } else if (triage.next_control(true, 1)) {
      triage.control_ended(control, triage.now());
    }
  }
  EXPECT_TRUE(doubted.at(1));
}

TEST_F(TriageTest, AnOutageThatBeginsWithRerunsDoesNotConfirmThem) {
  std::vector<Row> earlier;
  for (const std::int64_t number : {1, 2, 3})
    earlier.push_back({.trial = {.number = number, .status = Status::failed, .error = "missing"}});
  triage.take_over(earlier, {Triage::Completed(TrialRecord{})}, Triage::Restart::none);
  for (const std::int64_t number : {1, 2, 3}) fail(number, "no licence");
  const Attempt control{{.status = Status::failed, .error = "no licence"}};
  for (int controls = 0; controls < Triage::Constants::controls;) {
    if (!triage.next_control(true, 1)) continue;
    triage.control_ended(control, triage.now());
    ++controls;
  }
  fail(4, "no licence");
  for (const std::int64_t number : std::vector(rerun.begin() + 3, rerun.end()))
    fail(number, "no licence");
  for (const std::int64_t number : {1, 2, 3}) EXPECT_TRUE(doubted.at(number));
}

TEST_F(TriageTest, ARunOfFailuresCallsForAControlOfACompleteTrial) {
  pass(0);
  for (std::int64_t number = 1; number < Triage::Constants::first_patience; ++number)
    fail(number, "no licence");
  EXPECT_FALSE(triage.next_control(false, 1));
  fail(99, "no licence");
  const std::optional<Job> control = triage.next_control(false, 1);
  ASSERT_TRUE(control);
  EXPECT_EQ(control->number, 0);
  EXPECT_TRUE(control->control && control->fresh);
}

}  // namespace
}  // namespace chronofleet::detail
