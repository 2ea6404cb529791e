#include "client/agent/cost_collector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/decimal.hpp"
#include "common/failed_tests.hpp"
#include "common/text.hpp"

namespace weft::client::agent {
namespace {

// A request has a batch of edges and one of tests, and must stay under the 1 MiB that proxies allow.
constexpr size_t kCostBytesInBatch = 384 << 10;
constexpr size_t kLongestTestName = 1000;
constexpr size_t kMostTestsSent = 50'000;

// The first items of the queue, which stay in it until they are stored.
Json first_batch(const std::deque<Json>& queue) {
  Json batch = Json::array();
  for (size_t bytes = 0; batch.size() < queue.size() && bytes < kCostBytesInBatch;) {
    batch.push_back(queue[batch.size()]);
    bytes += dump_json(batch.back()).size();
  }
  return batch;
}

}  // namespace

void CostCollector::begin(Settings settings) {
  const std::lock_guard lock(mutex_);
  settings_ = std::move(settings);
  began_ = wall_clock();
  watch_.emplace(settings_.folders, began_);
  if (!settings_.helper && settings_.usual > settings_.spent)
    eta_.emplace(std::vector<reports::PastEdge>(), to_seconds(settings_.usual - settings_.spent));
}

Json CostCollector::progress(Channel& channel) {
  const std::lock_guard lock(mutex_);
  guarded([&] {
    queue(watch_->poll());
    upload(channel, false);
    // A later leg fetches what is done, and that would pass for a very fast machine.
    if (eta_ && !asked_for_previous_ && settings_.spent == Duration(0) && !watch_->edges().empty())
      recall_previous_build(channel);
  });
  return watch_ && eta_ ? prediction() : Json::object();
}

void CostCollector::finish(Channel& channel) {
  const std::lock_guard lock(mutex_);
  guarded([&] {
    queue(watch_->poll(true));
    if (settings_.helper) return upload(channel, false);
    const int64_t compiled = std::ranges::count_if(
        watch_->edges(), [](const Edge& edge) { return edge.kind == EdgeKind::compile && edge.passed(); });
    const int64_t planned = watch_->plan().compiles;
    if (compiled > 0 && compiled < planned)
      share_compiled_ = static_cast<double>(compiled) / static_cast<double>(planned);
    std::vector<reports::TestTime> tests = watch_->tests();
    std::ranges::sort(tests, std::greater(), &reports::TestTime::seconds);
    tests.resize(std::min(tests.size(), kMostTestsSent));
    if (!secrets_ && !tests.empty()) secrets_.emplace(settings_.secrets);
    for (auto& test : tests) {
      test.name = secrets_->mask(test.name).substr(0, kLongestTestName);
      if (test.state == "failed") failed_tests_.insert(test.name);
      unsent_tests_.push_back(reports::test_to_json(test));
    }
    if (!watch_->edges().empty() || !tests.empty()) upload(channel, true);
  });
  watch_.reset();
}

// The reports name them all, where a log may have other names or only some.
void CostCollector::name_failed_tests(protocol::Report& report) const {
  if (report.state != State::failed || failed_tests_.empty()) return;
  report.details.erase("failed_tests");
  add_failed_tests(report.details, failed_tests_);
}

// Only the session's own troubles pass through. Anything else ends the collecting, and the job goes on.
void CostCollector::guarded(const std::function<void()>& work) {
  if (!watch_) return;
  try {
    work();
    for (const auto& warning : watch_->take_warnings()) settings_.warn("costs: " + display_text(warning));
  } catch (const SessionOver&) {
    throw;
  } catch (const http::Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    settings_.warn("its costs are incomplete: " + display_text(error.what()));
    watch_.reset();
  }
}

void CostCollector::queue(std::vector<Edge> edges) {
  if (!secrets_ && !edges.empty()) secrets_.emplace(settings_.secrets);
  for (auto& edge : edges) {
    if (settings_.helper && !edge.was_stored()) continue;
    for (std::string* text : {&edge.id, &edge.directory, &edge.output, &edge.source, &edge.miss_detail})
      *text = secrets_->mask(*text);
    unsent_edges_.push_back(edge_to_json(edge));
  }
}

void CostCollector::upload(Channel& channel, bool end) {
  for (bool last = !end && unsent_edges_.empty(); !last;) {
    const Json edges = first_batch(unsent_edges_);
    const Json tests = first_batch(unsent_tests_);
    last = edges.size() == unsent_edges_.size() && tests.size() == unsent_tests_.size();
    channel.post(settings_.target + "/costs",
                 {{"began_ms", began_.time_since_epoch().count()},
                  {"edges", edges},
                  {"tests", tests},
                  {"plan", {{"compiles", watch_->plan().compiles}, {"cuda_compiles", watch_->plan().cuda_compiles}}},
                  {"end", end && last}});
    unsent_edges_.erase(unsent_edges_.begin(), unsent_edges_.begin() + std::ssize(edges));
    unsent_tests_.erase(unsent_tests_.begin(), unsent_tests_.begin() + std::ssize(tests));
  }
}

void CostCollector::recall_previous_build(Channel& channel) {
  const Json previous = parse_json(channel.call({"GET", settings_.target + "/costs/previous"}).body,
                                   "the daemon's reply", JsonValues::any);
  asked_for_previous_ = true;
  std::vector<reports::PastEdge> edges;
  for (const Json& edge : previous.at("edges")) {
    edges.push_back({edge.at(0).get<std::string>(), edge.at(1).get<double>(), edge.at(2).get<double>()});
  }
  if (!edges.empty()) eta_.emplace(std::move(edges), previous.at("seconds").get<double>());
}

Json CostCollector::prediction() {
  const Time now = wall_clock();
  const double left = eta_->remaining(watch_->edges(), began_, now);
  const double elapsed = std::max(to_seconds(now - began_ + settings_.spent), 0.001);
  const double allowed =
      settings_.deadline ? std::chrono::duration<double>(*settings_.deadline - Clock::now()).count() : left;
  const bool misses_cap = left > allowed;
  if (misses_cap && !std::exchange(warned_of_cap_, true)) {
    settings_.warn(fmt::format("after {} it looked set to miss the cap: it needed about {} more, and had {}",
                               format_duration(from_seconds(elapsed)), format_duration(from_seconds(left)),
                               format_duration(from_seconds(std::max(allowed, 0.0)))));
  }
  return {
      {"fraction", rounded(elapsed / (elapsed + left))}, {"eta_seconds", rounded(left)}, {"misses_cap", misses_cap}};
}

}  // namespace weft::client::agent
