#include "dashboards/reports/standing/standing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "common/failed_tests.hpp"
#include "common/text.hpp"
#include "dashboards/reports/standing/changes.hpp"
#include "dashboards/reports/standing/symptoms.hpp"

namespace weft::reports {
namespace {

constexpr auto kUsualBases = std::to_array<std::string_view>({"main", "master", "trunk", "develop"});

bool on_one_branch(const Trial& a, const Trial& b) { return a.pull_request == b.pull_request && a.branch == b.branch; }

std::string place_of(const Trial& trial) {
  if (trial.pull_request > 0) return fmt::format(" in pull request {}", trial.pull_request);
  return trial.branch.empty() ? "" : " on " + trial.branch;
}

/// A failure that went away by itself.
struct Flake {
  const Trial* pass = nullptr;
  size_t streak = 0;  ///< how many times in a row it had come
};

class Judge {
 public:
  Judge(const Trial& failure, const std::string& base_branch, const Trials& past) : now_(failure), past_(past) {
    for (const Trial& trial : past) symptoms_.push_back(symptoms_of(trial));
    // Where no run names the base branch, those that name none stand for it.
    const bool is_named = std::ranges::any_of(past, [&](const Trial& one) { return is_on_base(one, base_branch); });
    for (const Trial& trial : past) {
      const bool is_nameless = trial.branch.empty() && trial.pull_request == 0 && trial.edits.empty();
      on_base_.push_back(is_named ? is_on_base(trial, base_branch) : is_nameless);
    }
  }

  Json verdict() {
    Json verdict = no_standing();
    const auto pass = newest([&](size_t at) { return past_[at].passed && (on_base_[at] || is_own(at)); });
    if (pass) {
      const Trial& passed = past_[*pass];
      verdict["last_passed"] = {{"run", passed.run}, {"commit", passed.commit.empty() ? Json() : Json(passed.commit)}};
      verdict["changes"] = changes_between(passed.inventory(), now_.inventory());
    }
    const auto [standing, reason] = judge(pass);
    if (!standing.empty()) verdict.update(Json{{"standing", standing}, {"standing_reason", reason}});
    return verdict;
  }

 private:
  using Position = std::optional<size_t>;

  Position newest(const std::function<bool(size_t)>& wanted) const {
    for (size_t at = past_.size(); at-- > 0;) {
      if (wanted(at)) return at;
    }
    return std::nullopt;
  }

  bool is_own(size_t at) const { return on_one_branch(past_[at], now_); }
  bool shows(size_t at, const std::string& symptom) const { return symptoms_[at].contains(symptom); }

  // A commit that breaks its own branch is no less to blame when it runs again.
  Position base_before() const {
    return newest([&](size_t at) {
      const Trial& trial = past_[at];
      const bool is_repeat = is_own(at) && trial.commit == now_.commit && now_.edits.empty();
      return on_base_[at] && trial.run != now_.run && (trial.passed || !is_repeat);
    });
  }

  // How often it has come since the last pass on the branch of `last`, which is at `end` or follows all of the past.
  size_t streak_of(const std::string& symptom, const Trial& last, size_t end) const {
    size_t streak = 1;
    for (size_t at = end; at-- > 0;) {
      if (!on_one_branch(past_[at], last)) continue;
      if (past_[at].passed) break;
      if (shows(at, symptom)) ++streak;
    }
    return streak;
  }

  // The pass must follow the failure: the other way round, something outside the commit has broken it.
  const Trial* healed_by(size_t failed) {
    const auto [found, added] = healers_.try_emplace(failed, nullptr);
    if (!added) return found->second;
    const auto later = std::span(past_).subspan(failed + 1);
    const auto pass =
        std::ranges::find_if(later, [&](const Trial& one) { return one.passed && ran_alike(past_[failed], one); });
    return found->second = pass == later.end() ? nullptr : &*pass;
  }

  // Flaky only while it has not stayed for longer than it ever did before it went away.
  std::optional<Flake> flake_of(const std::string& symptom, Position base) {
    Flake longest;
    for (size_t at = 0; at < past_.size(); ++at) {
      const Trial* pass = shows(at, symptom) ? healed_by(at) : nullptr;
      if (pass != nullptr) longest = {pass, std::max(longest.streak, streak_of(symptom, past_[at], at))};
    }
    size_t streak = streak_of(symptom, now_, past_.size());
    // What has come to stay on the base branch is broken for every other.
    if (base && !is_own(*base) && shows(*base, symptom))
      streak = std::max(streak, streak_of(symptom, past_[*base], *base));
    return streak <= longest.streak ? std::optional(longest) : std::nullopt;
  }

  std::pair<std::string, std::string> judge(Position pass) {
    const Position base = base_before();
    const std::set<std::string> symptoms = symptoms_of(now_);
    std::optional<Flake> flake;
    size_t flaky = 0;
    size_t broken = 0;
    for (const std::string& symptom : symptoms) {
      if (const auto found = flake_of(symptom, base)) {
        flake = found;
        ++flaky;
      } else if (base && shows(*base, symptom)) {
        ++broken;
      }
    }
    if (symptoms.empty() || flaky + broken < symptoms.size()) return as_new(pass, base, symptoms.empty());
    if (broken == 0) {
      return {"flaky", fmt::format("it has come and gone with no change, last in run {}", flake->pass->run)};
    }
    const Trial& other = past_[*base];
    return {"broken", fmt::format("it already failed in the same way{}, in run {}", place_of(other), other.run)};
  }

  std::pair<std::string, std::string> as_new(Position pass, Position base, bool is_vague) const {
    if (base && !past_[*base].passed && (!pass || *pass < *base)) {
      const Trial& other = past_[*base];
      for (const std::string& test : now_.failed_tests) {
        if (std::ranges::count(other.failed_tests, test) > 0 || stands_for_more_tests(test)) continue;
        return {"new",
                fmt::format("it also failed{} in run {}, but not in the test {}", place_of(other), other.run, test)};
      }
      return {"new", fmt::format("it also failed{} in run {}, {}", place_of(other), other.run,
                                 is_vague ? "and the evidence does not show whether in the same way"
                                          : "but not in the same way")};
    }
    if (!pass) return {};
    const Trial& passed = past_[*pass];
    std::string reason = fmt::format("it last passed{} in run {}", place_of(passed), passed.run);
    if (passed.commit.empty()) return {"new", reason};
    const bool same_code = passed.commit == now_.commit && passed.edits == now_.edits;
    return {"new", reason + (same_code ? ", with the same commit" : fmt::format(", at {:.7}", passed.commit))};
  }

  const Trial& now_;
  const Trials& past_;
  std::vector<std::set<std::string>> symptoms_;
  std::vector<bool> on_base_;
  std::map<size_t, const Trial*> healers_;
};

std::string change_text(const Json& change) {
  const auto text = [&](const char* key) {
    return change.contains(key) && change[key].is_string() ? change[key].get<std::string>() : std::string();
  };
  if (text("before").empty()) return fmt::format("{} {} (new)", text("what"), text("after"));
  if (text("after").empty()) return fmt::format("{} {} (gone)", text("what"), text("before"));
  return fmt::format("{} {} -> {}", text("what"), text("before"), text("after"));
}

}  // namespace

bool is_on_base(const Trial& trial, const std::string& base_branch) {
  // A fork's pull request may come from a branch of any name.
  if (trial.pull_request > 0 || !trial.edits.empty()) return false;
  return base_branch.empty() ? std::ranges::count(kUsualBases, trial.branch) > 0 : trial.branch == base_branch;
}

Json judge_standing(const Trial& failure, const std::string& base_branch, const Trials& past) {
  return Judge(failure, base_branch, past).verdict();
}

Json no_standing() {
  return {{"standing", nullptr}, {"standing_reason", nullptr}, {"last_passed", nullptr}, {"changes", Json::array()}};
}

int standing_rank(const Json& job) {
  const Json standing = job.contains("standing") ? job["standing"] : Json();
  if (standing == "new") return 0;
  if (standing == "flaky") return 2;
  return standing == "broken" ? 3 : 1;
}

std::string changes_text(const Json& job, size_t most) {
  if (!job.contains("changes") || !job["changes"].is_array()) return "";
  const Json& changes = job["changes"];
  std::vector<std::string> texts;
  for (size_t at = 0; at < std::min(changes.size(), most); ++at) texts.push_back(change_text(changes[at]));
  return join(texts, "; ") + (changes.size() > most ? fmt::format("; and {} more", changes.size() - most) : "");
}

}  // namespace weft::reports
