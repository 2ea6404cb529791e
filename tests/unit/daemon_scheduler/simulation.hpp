#pragma once

#include <fmt/format.h>

#include <functional>
#include <queue>
#include <random>

#include "daemon/store/schedule.hpp"
#include "daemon/store/sessions.hpp"
#include "daemon/store/store.hpp"

namespace weft::daemon::simulation {

using namespace std::chrono_literals;

struct Shape {
  uint32_t seed = 1;
  int runners = 20;
  int runs = 10;
  int jobs_each = 100;
  Store* store = nullptr;  ///< with one, every effect is stored and traced
  double restarts = 0;     ///< the share of events after which the scheduler is made anew from the store
};

struct Outcome {
  std::vector<std::string> violations;
  int64_t events = 0;
  int64_t attempts = 0;
  int64_t sessions = 0;
  int most_open = 0;
  int ended_runs = 0;
  std::map<Cause, int64_t> causes;
  Duration longest_first_wait{0};  ///< from a run's submission to its first job
  Duration simulated{0};
  int restarts = 0;
  int64_t further_legs = 0;
  int64_t helpers = 0;
  std::vector<std::string> trace;
};

constexpr Duration kCap = 4h;
constexpr Duration kLongestJob = 50min;
constexpr Duration kTick = 30s;

/// The real scheduler against runners that are late, flaky, lost or hung. It keeps its own books, to check against.
class World {
 public:
  explicit World(Shape shape) : shape_(shape), random_(shape.seed), scheduler_(pools(), {}, "sim", 0) {}

  Outcome play() {
    for (int run = 0; run < shape_.runs; ++run) after(between(0ms, 2h), [this] { submit(); });
    after(kTick, [this] { tick(); });
    while (!agenda_.empty() && outcome_.violations.empty()) {
      const auto event = agenda_.extract(agenda_.begin());
      now_ = event.key();
      scheduler_.set_time(now_);
      event.mapped()();
      settle();
      require(now_ < Time(24h * 365), "the runs never end");
    }
    require(open_.empty(), "a runner was left behind");
    outcome_.simulated = now_ - kStart;
    return outcome_;
  }

 private:
  static constexpr Time kStart{1h};

  struct Book {
    Time submitted;
    bool begun = false;
    std::vector<State> states;
  };

  std::vector<PoolConfig> pools() const {
    // Heartbeats are not simulated, so only the cap can end a hung runner.
    return {{.name = "cloud", .kind = PoolKind::github, .sessions = shape_.runners, .cap = kCap, .lease = 1000h}};
  }

  void require(bool holds, std::string_view what) {
    if (!holds) outcome_.violations.push_back(fmt::format("at {}: {}", format_duration(now_ - kStart), what));
  }
  bool chance(double share) { return std::bernoulli_distribution(share)(random_); }
  Duration between(Duration least, Duration most) {
    return Duration(std::uniform_int_distribution<int64_t>(least.count(), most.count())(random_));
  }
  void after(Duration delay, std::function<void()> event) { agenda_.emplace(now_ + delay, std::move(event)); }

  // Lanes of five builds, and a last job that needs the first lane.
  void submit() {
    matrix::Plan plan;
    const auto work = std::make_shared<Work>();
    const auto long_work = std::make_shared<Work>(Work{.cache = CacheUse::on, .resume = 3, .spread = 3});
    const auto rules = std::make_shared<matrix::JobRules>(matrix::JobRules{{"cloud"}});
    for (uint32_t index = 0; std::cmp_less(index, shape_.jobs_each); ++index) {
      plan.jobs.push_back({.name = std::to_string(index),
                           .work = index % 20 == 7 ? long_work : work,
                           .rules = rules,
                           .pool = "cloud",
                           .share = "all",
                           .estimate = between(5min, 40min)});
      if (index % 5 == 0) plan.sessions.push_back({"cloud"});
      plan.sessions.back().jobs.push_back(index);
    }
    plan.need_sets = {plan.sessions.front().jobs};
    plan.jobs.back().needs = {0};
    Run run = make_run(std::move(plan));
    run.retries_left = scheduler_.retry_budget(run.jobs.size());
    if (shape_.store != nullptr) {
      shape_.store->write([&](Database& database) { insert_run(database, run, {}, now_); }, Store::Sync::later);
    } else {
      run.id = ++last_run_;
      run.first_job = run.id * shape_.jobs_each;
    }
    const RunId id = run.id;
    books_[id] = {now_, false, std::vector<State>(run.jobs.size(), State::queued)};
    scheduler_.add_run(std::move(run));
    if (chance(0.1)) {
      after(between(1h, 3h), [this, id] {
        if (scheduler_.find_run(id) != nullptr) scheduler_.cancel(id, "by chance");
      });
    }
  }

  void tick() {
    scheduler_.tick();
    if (!agenda_.empty() || !scheduler_.idle()) after(kTick, [this] { tick(); });
  }

  bool is_live(SessionId id) const {
    const Session* session = scheduler_.find_session(id);
    return session != nullptr && session->phase < Session::Phase::closing;
  }

  void arrive(SessionId id) {
    if (!is_live(id)) return;
    if (chance(0.05)) return leave(id);
    scheduler_.join(id, {.instance = "agent"});
    open_[id] = now_;
    ask(id);
  }

  void ask(SessionId id) {
    const auto next = scheduler_.next(id, std::nullopt, false);
    if (!next.job) return;
    const Run& run = *scheduler_.find_run(next.job->run);
    const Duration estimate = run.jobs[next.job->job - run.first_job].estimate;
    const Duration left = open_[id] + kCap - 2min - now_;
    require(estimate < left, "a job began that the time left cannot hold");
    if (chance(0.002)) return;
    const Duration takes = between(estimate / 2, std::min<Duration>(estimate * 3 / 2, kLongestJob));
    if (chance(0.005)) return after(std::min(takes, left) / 2, [this, id] { leave(id); });
    protocol::Report report{.job = next.job->job, .attempt = next.job->attempt, .state = State::failed};
    outcome_.helpers += next.job->leg.helper ? 1 : 0;
    outcome_.further_legs += next.job->leg.number > 1 && !next.job->leg.helper ? 1 : 0;
    require(next.job->leg.number <= next.job->work.resume, "a job took more legs than it may");
    if (takes > left || (next.job->work.resume > 1 && chance(0.5))) {
      report.cause = Cause::session_cap;
      report.goes_on = true;
    } else if (chance(0.01)) {
      report.cause = Cause::out_of_memory;
    } else if (chance(0.03)) {
      report.retry = chance(0.7);
      report.cause = report.retry ? Cause::network : Cause::compile_error;
    } else {
      report.state = State::passed;
    }
    after(std::min(takes, left), [this, id, report] {
      scheduler_.finish(id, report);
      ask(id);
    });
  }

  void leave(SessionId id) {
    if (open_.erase(id) > 0) scheduler_.runner_ended(id, Cause::runner_lost, "gone", false);
  }

  void check(const Effects::Attempt& attempt) {
    Book& book = books_.at(attempt.run);
    State& state = book.states[attempt.job];
    require((state == State::running) == attempt.report.has_value(), "a job ran twice at once, or ended twice");
    require(state != State::passed, "a job that had passed ran again");
    state = attempt.report ? attempt.report->state : State::running;
    if (attempt.report && attempt.report->cause) ++outcome_.causes[*attempt.report->cause];
    if (attempt.report) return;
    ++outcome_.attempts;
    if (attempt.job + 1 == book.states.size()) {
      require(std::count(book.states.begin(), book.states.begin() + 5, State::passed) == 5,
              "a job began before its needs");
    }
    if (!std::exchange(book.begun, true))
      outcome_.longest_first_wait = std::max(outcome_.longest_first_wait, now_ - book.submitted);
  }

  void carry_out(const Effects::Action& action) {
    const SessionId id = action.session;
    if (action.kind == Effects::Action::Kind::interrupt) return;
    if (action.kind == Effects::Action::Kind::start) {
      open_[id] = {};
      ++outcome_.sessions;
      outcome_.most_open = std::max<int>(outcome_.most_open, open_.size());
      require(outcome_.most_open <= shape_.runners, "more sessions are open than the pool allows");
      return after(between(10s, 3min), [this, id] { arrive(id); });
    }
    if (open_.contains(id) && open_[id] != Time{})
      require(now_ <= open_[id] + kCap + kTick + 3s, "a session outlived its cap");
    after(between(1s, 20s), [this, id] { leave(id); });
  }

  void settle() {
    ++outcome_.events;
    const Effects effects = scheduler_.settle();
    for (const auto& attempt : effects.attempts) check(attempt);
    for (const auto& action : effects.actions) carry_out(action);
    for (const RunId id : effects.moved_runs) {
      const Run& run = *scheduler_.find_run(id);
      if (!has_ended(run.state)) continue;
      ++outcome_.ended_runs;
      require(std::ranges::all_of(run.jobs, [](const Job& job) { return has_ended(job.state); }),
              "a run ended before its jobs");
      books_.erase(id);
    }
    if (shape_.store != nullptr) store(effects);
    scheduler_.forget_ended(effects);
    if (shape_.restarts > 0 && std::bernoulli_distribution(shape_.restarts)(restart_random_)) restart();
  }

  void store(const Effects& effects) {
    if (effects.empty()) return;
    shape_.store->write([&](Database& database) { save_effects(database, scheduler_, effects); }, Store::Sync::later);
    const auto at = (now_ - kStart).count();
    for (const auto& attempt : effects.attempts) {
      outcome_.trace.push_back(fmt::format("{}: run {} job {} attempt {} in session {} is {}", at, attempt.run,
                                           attempt.job, attempt.number, attempt.session,
                                           to_string(attempt.report ? attempt.report->state : State::running)));
    }
    for (const auto& action : effects.actions) {
      outcome_.trace.push_back(
          fmt::format("{}: action {} on session {}", at, static_cast<int>(action.kind), action.session));
    }
  }

  void restart() {
    ++outcome_.restarts;
    const auto database = shape_.store->read();
    scheduler_ = Scheduler(pools(), {}, "sim", last_session_id(*database));
    scheduler_.set_time(now_);
    load_active_runs(*database, scheduler_);
  }

  Shape shape_;
  std::mt19937_64 random_;
  std::mt19937_64 restart_random_{shape_.seed};  // apart, so that restarts change no other chance
  Scheduler scheduler_;
  RunId last_run_ = 0;
  Time now_ = kStart;
  std::multimap<Time, std::function<void()>> agenda_;
  std::unordered_map<SessionId, Time> open_;  // with the runner's start, once it has one
  std::unordered_map<RunId, Book> books_;
  Outcome outcome_;
};

}  // namespace weft::daemon::simulation
