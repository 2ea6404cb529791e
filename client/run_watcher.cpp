#include "client/run_watcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>

#include "client/api/run_view.hpp"
#include "client/display/run_text.hpp"
#include "common/text.hpp"

namespace weft::client {

RunWatcher::RunWatcher(Api& api, const Arguments& arguments, OnInterrupt on_interrupt)
    : api_(api), console_(arguments.has("json") ? stderr : stdout) {
  if (on_interrupt == OnInterrupt::leave) return;
  interrupts_.emplace([this] {
    interrupted_ = true;
    api_.interrupt();
  });
}

void RunWatcher::insist(const std::function<void()>& request) { insist(request, notice); }

void RunWatcher::insist(const std::function<void()>& request, const std::function<void(std::string_view)>& say) {
  const auto on_away = [&](const std::string& why) { say("waiting for the daemon: " + display_text(why)); };
  try {
    api_.persist(request, on_away);
  } catch (const http::Interrupted&) {
    say("cancelling; press Ctrl-C again to leave without waiting");
    api_.resume();
    api_.persist(request, on_away);
  }
}

Json RunWatcher::follow(int64_t id, std::set<int64_t> focus) {
  try {
    return show(id, *make_progress(console_, std::move(focus)));
  } catch (const std::system_error&) {
    // In `weft run | tee` the same Ctrl-C ends the reader, and so the display, which must not leave the run going.
    if (!interrupted_) throw;
    api_.resume();
    api_.post_repeatable(fmt::format("/runs/{}/cancel", id));
    throw;
  }
}

Json RunWatcher::show(int64_t id, Progress& progress) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  RunView view(api_, id);
  bool cancelled = false;
  bool said_held = false;
  while (true) {
    std::vector<size_t> changed;
    insist(
        [&] {
          if (interrupted_ && !cancelled) {
            api_.post_repeatable(fmt::format("/runs/{}/cancel", id));
            cancelled = true;
          }
          changed = view.refresh(progress.patience());
        },
        [&](std::string_view text) { progress.say(text); });
    progress.update(view, changed);
    if (view.has_ended()) break;
    if (state_of(view.run()) == State::held && !std::exchange(said_held, true)) {
      progress.say(fmt::format("{}; waiting for `weft approve {}`", run_summary(view.run()), id));
    }
    // Changes are gathered, so that watching many short jobs costs little; a short run still ends promptly.
    std::this_thread::sleep_for(std::min<Clock::duration>((Clock::now() - start) / 20, Duration(100)));
  }
  print_outcome(console_, view.run());
  return view.run();
}

int exit_code_of(const Json& run) { return state_of(run) == State::passed ? kExitPassed : kExitFailed; }

}  // namespace weft::client
