#include "runners/cache/desk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <future>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "runners/cache/build_tools.hpp"
#include "runners/cache/compile.hpp"
#include "runners/cache/loopback.hpp"
#include "runners/cache/read_ahead.hpp"
#include "runners/launcher/portable_paths.hpp"
#include "runners/launcher/stand_ins.hpp"

namespace weft::cache {
namespace {

constexpr const char* kNoCcache =
    "it built without the compile store, which needs ccache 4.7 or later on the runner: "
    "`apt-get install ccache`, `dnf install ccache` or `conda install -c conda-forge ccache`";
constexpr const char* kAllThroughWeft = "all through weft";

}  // namespace

class Desk::State {
 public:
  State(Store& store, Settings settings)
      : settings_(std::move(settings)),
        secrets_(settings_.secrets),
        shelf_(store, settings_.warn),
        floor_(settings_.cores, settings_.memory, settings_.warn) {
    Hooks hooks = install_hooks(settings_.weft, settings_.variables, settings_.folder);
    variables = std::move(hooks.variables);
    variables.emplace_back(launcher::kDeskVariable, settings_.folder.string());
    add_parallelism();
    const launcher::DeskAddress address{launchers_.port(), token_, settings_.session_folder.string(),
                                        settings_.source_folder.string(), hooks.recipe_hook_folder.string()};
    write_file(settings_.folder / launcher::kDeskFile, launcher::pack(address), true);
  }

  ~State() {
    shelf_.close();
    floor_.close();
  }

  bool waits_for_another() {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(compiles_, [](const auto& entry) { return entry.second->waits_for_another(); });
  }

  CompileCounts finish(const std::stop_token& stop, Duration longest) {
    floor_.close();
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, stop, longest, [&] { return compiles_.empty(); }) && !stop.stop_requested())
      settings_.warn(fmt::format("the compile store is slow, so it lacks {}", counted(compiles_.size(), "compile")));
    const CompileCounts counts = counts_;
    const bool is_all_stored = compiles_.empty();
    lock.unlock();
    const bool used = counts.compiled + counts.fetched > 0;
    const std::string* path = last_value(settings_.variables, "PATH");
    if (!used && !launcher::find_real_program("ccache", path == nullptr ? "" : *path)) settings_.warn(kNoCcache);
    const bool through_weft = used && !floor_.was_bypassed();
    if (through_weft != was_through_weft_ && !stop.stop_requested() && (used || floor_.was_bypassed()))
      shelf_.put_word(settings_.job_name, through_weft ? kAllThroughWeft : "not all");
    if (is_all_stored && !stop.stop_requested()) read_ahead_.pass_on();
    return counts;
  }

  std::string unfinished() {
    const std::lock_guard lock(mutex_);
    return unfinished_.empty() ? "" : unfinished_.begin()->second;
  }

  Values variables;

 private:
  // More than the cores keeps them busy while some compiles wait, and is safe only where all are admitted here.
  void add_parallelism() {
    was_through_weft_ = shelf_.word(settings_.job_name) == kAllThroughWeft;
    const int cores = settings_.cores;
    const bool widens = was_through_weft_ || settings_.runners > 1;
    const int widest = std::max(cores, std::min(4 * cores * settings_.runners, 256));
    const std::string count = std::to_string(widens ? widest : cores);
    for (const char* name : {"WEFT_PARALLEL", "CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS"}) {
      if (find_value(settings_.variables, name) == nullptr) variables.emplace_back(name, count);
    }
  }

  void serve_launcher(Connection& connection) {
    auto request = launcher::unpack<launcher::Request>(connection.receive());
    if (!same_secret(request.token, token_)) return;
    if (request.lacks_ccache) settings_.warn(kNoCcache);
    const auto id = floor_.arrive(request.process);
    if (!id) return connection.send(launcher::pack(launcher::Terms{.nested = true}));
    const std::string directory = request.directory;
    const auto compile = std::make_shared<Compile>(room_, *id, std::move(request));
    std::unique_lock lock(mutex_);
    compiles_[*id] = compile;
    lock.unlock();
    try {
      converse(connection, *compile, *id, directory);
    } catch (const std::exception&) {
      floor_.give_back_core(*id);  // its launcher has died
      note_failure(*id, *compile);
    }
    floor_.depart(*id);
    compile->publish();
    lock.lock();
    compiles_.erase(*id);
    changed_.notify_all();
  }

  void converse(Connection& connection, Compile& compile, Floor::Id id, const std::string& directory) {
    launcher::Terms terms = compile.begin();
    if (!terms.compiler_digest.empty())
      terms.url = fmt::format("http://127.0.0.1:{}/{}/{}", ccaches_.port(), token_, id);
    connection.send(launcher::pack(terms));
    launcher::Verdict verdict;
    do {
      const auto result = launcher::unpack<launcher::Result>(connection.receive());
      if (result.exit_code != 0) note_failure(id, compile);
      verdict = compile.conclude(result);
      if (verdict.miss_reason == "header") verdict.miss_detail = header_name(directory, verdict.miss_detail);
      count(verdict);
      connection.send(launcher::pack(verdict));
    } while (verdict.again);
  }

  void note_failure(Floor::Id id, const Compile& compile) {
    if (!settings_.deadline || Floor::Clock::now() < *settings_.deadline) return;
    const std::lock_guard lock(mutex_);
    unfinished_[id] = compile.description();
  }

  // A leg that has finished nothing tries anyway: the time may be that of a slower runner.
  bool is_too_late_for(double seconds) {
    if (!settings_.has_next_leg || !settings_.deadline || seconds <= 0) return false;
    const std::lock_guard lock(mutex_);
    return counts_.compiled > 0 && Floor::Clock::now() + from_seconds(seconds) > *settings_.deadline;
  }

  // With the lock, at each renewal.
  bool has_nothing_left() {
    const auto any = [&](auto is_so) {
      return std::ranges::any_of(compiles_, [&](const auto& entry) { return std::invoke(is_so, *entry.second); });
    };
    const auto now = Floor::Clock::now();
    const bool began = counts_.compiled + counts_.fetched > 0 || any(&Compile::waits_for_another);
    const int64_t done = counts_.compiled + counts_.fetched;
    if (!began || done != std::exchange(done_at_last_look_, done) || any(&Compile::is_compiling)) busy_at_ = now;
    if (settings_.idle_limit && now - busy_at_ > *settings_.idle_limit) return true;
    // Twice in a row, since a build tool takes a moment from one command to the next.
    const bool only_waits = any(&Compile::waits_for_next_leg) && !any(&Compile::waits_for_another) && floor_.is_idle();
    return std::exchange(only_waited_, only_waits) && only_waits && now != busy_at_;
  }

  void count(const launcher::Verdict& verdict) {
    if (verdict.again) settings_.warn("memory ran short, so weft ended a compile or link and ran it again later");
    const std::lock_guard lock(mutex_);
    if (verdict.cache == "hit") {
      ++counts_.fetched;
    } else if (verdict.miss_reason == "uncacheable") {
      ++counts_.uncacheable;
    } else if (verdict.cache == "miss") {
      ++counts_.compiled;
    }
    counts_.seconds_saved += verdict.seconds_saved;
  }

  // As the project knows it, and the same from every folder of the build.
  std::string header_name(const std::string& directory, const std::string& spelt) const {
    std::error_code missing;
    const fs::path file = fs::canonical(fs::path(directory) / spelt, missing);
    for (const fs::path& folder : {settings_.source_folder, settings_.session_folder}) {
      const fs::path real = fs::canonical(folder, missing);
      if (launcher::is_below(file, real)) return file.lexically_relative(real).string();
    }
    return fs::path(spelt).lexically_normal().string();
  }

  // The target is /TOKEN/COMPILE/KEY. Other users of the machine can reach the port, but not the token.
  void serve_ccache(Connection& connection) {
    const auto [method, target] = connection.read_head();
    const Words parts = split(target, '/');
    if (parts.size() < 4 || !same_secret(parts[1], token_)) return connection.respond(403);
    std::unique_lock lock(mutex_);
    const auto found = compiles_.find(parse_integer(parts[2]).value_or(0));
    const auto compile = found == compiles_.end() ? nullptr : found->second;
    lock.unlock();
    const std::string key = join({parts.begin() + 3, parts.end()}, "");
    if (compile && method == "PUT") {
      compile->put(key, connection.read_body());
      return connection.respond(200);
    }
    // ccache asks with HEAD whether it may skip a PUT.
    if (!compile || method != "GET") return connection.respond(404);
    // Another job may compile for hours, and ccache gives up after a minute's silence.
    auto answer = std::async(std::launch::async, [&] { return compile->get(key); });
    while (answer.wait_for(settings_.renew_claims_every) != std::future_status::ready) connection.keep_waiting();
    const auto bytes = answer.get();
    connection.respond(bytes ? 200 : 404, bytes ? std::string_view(*bytes) : "");
  }

  void renew_claims(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, stop, settings_.renew_claims_every, [&] { return stop.stop_requested(); })) {
      const auto compiles = compiles_;
      const bool nothing_left = has_nothing_left();
      lock.unlock();
      if (nothing_left) settings_.on_nothing_left();
      for (const auto& [id, compile] : compiles) compile->renew_claim(Floor::Clock::now() - settings_.patience);
      lock.lock();
    }
  }

  const Settings settings_;
  const std::string token_ = random_hex(16);
  const supervisor::Secrets secrets_;
  Shelf shelf_;
  Floor floor_;
  SourceFiles files_;
  ReadAhead read_ahead_{shelf_, files_, settings_.job_name};
  const Compile::Room room_{shelf_,
                            floor_,
                            files_,
                            secrets_,
                            settings_.job_name,
                            [this](double seconds) { return is_too_late_for(seconds); }};
  bool was_through_weft_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<Floor::Id, std::shared_ptr<Compile>> compiles_;
  CompileCounts counts_;
  std::map<Floor::Id, std::string> unfinished_;
  Floor::Clock::time_point busy_at_ = Floor::Clock::now();
  int64_t done_at_last_look_ = 0;
  bool only_waited_ = false;

  // Last, since their threads use the rest.
  LoopbackServer ccaches_{[this](Connection& connection) { serve_ccache(connection); }};
  LoopbackServer launchers_{[this](Connection& connection) { serve_launcher(connection); }};
  std::jthread renewer_{[this](const std::stop_token& stop) { renew_claims(stop); }};
};

Desk::Desk(Store& store, Settings settings) {
  if (!kAvailable) throw InputError("it needs Linux");
  // The job's compilers would be scripts that call it.
  if (!fs::exists(settings.weft)) throw InputError("weft's program was replaced during the session");
  state_ = std::make_unique<State>(store, std::move(settings));
}

Desk::~Desk() = default;

const Values& Desk::variables() const { return state_->variables; }

std::string Desk::unfinished() const { return state_->unfinished(); }

bool Desk::waits_for_another() const { return state_->waits_for_another(); }

CompileCounts Desk::finish(const std::stop_token& stop, Duration longest) { return state_->finish(stop, longest); }

}  // namespace weft::cache
