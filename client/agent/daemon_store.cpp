#include "client/agent/daemon_store.hpp"

#include <fmt/format.h>

#include "common/compile_protocol.hpp"
#include "common/crypto.hpp"

namespace weft::client::agent {
namespace {

constexpr Duration kStoreSilence{10'000};
constexpr Duration kStorePatience{500};
// Slower than this, compiling is likely to be quicker.
constexpr size_t kLeastBytesPerSecond = 100'000;

}  // namespace

DaemonStore::DaemonStore(const Session& session, std::string attempt_target)
    : session_(session), target_(std::move(attempt_target) + "/compiles/") {}

http::Response DaemonStore::call(Lane& lane, http::Request request) {
  std::unique_lock lock(mutex_);
  // Those in the queue fail with the one that failed, and do not each wait for the same silence.
  const auto given_up = [&, before = failures_] { return interrupted_ || failures_ != before; };
  freed_.wait(lock, [&] { return given_up() || !lane.idle.empty() || lane.channels.size() < lane.most; });
  if (given_up()) throw http::Interrupted();
  if (lane.idle.empty()) {
    lane.idle.push_back(&lane.channels.emplace_back(session_.options.address));
    lane.idle.back()->joined(session_.terms.token, session_.control);
    lane.idle.back()->set_patience(kStorePatience);
  }
  Channel* channel = lane.idle.back();
  lane.idle.pop_back();
  lock.unlock();

  request.target = target_ + request.target;
  request.timeout = kStoreSilence;
  http::Response response;
  std::exception_ptr failure;
  try {
    response = channel->call(std::move(request), [tries = 0](http::Request&) mutable {
      // Once more is for a daemon that restarted on another port.
      if (++tries > 2) throw UnreachableError("the daemon does not answer");
    });
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  lock.lock();
  lane.idle.push_back(channel);
  failures_ += failure ? 1 : 0;
  freed_.notify_all();
  if (failure) std::rethrow_exception(failure);
  return response;
}

cache::Store::Answer DaemonStore::fetch(const std::string& key, Holder holder) {
  std::string bytes;
  Clock::time_point began;
  http::Request request{"GET", fmt::format("{}?holder={}", key, holder)};
  request.on_headers = [&](const http::Response&) {
    bytes.clear();
    began = Clock::now();
  };
  request.sink = [&](std::string_view piece) {
    bytes += piece;
    const auto allowed = kStoreSilence + std::chrono::seconds(bytes.size() / kLeastBytesPerSecond);
    if (Clock::now() - began > allowed || bytes.size() > protocol::kMostCompileBytes)
      throw http::TransportError("the daemon sends too slowly");
  };
  const http::Response response = call(lookups_, std::move(request));
  if (response.status == protocol::kCompileClaimed) return {Status::claimed_by_another};
  if (response.header(protocol::kCompileDigestHeader) != sha256_hex(bytes)) return {Status::missing};
  return {Status::found, std::move(bytes)};
}

bool DaemonStore::put(const std::string& key, std::string_view bytes, bool is_result) {
  if (bytes.size() > protocol::kMostCompileBytes) return false;
  call(uploads_, {"PUT", fmt::format("{}?sha256={}&result={:d}", key, sha256_hex(bytes), is_result), {}, bytes});
  return true;
}

void DaemonStore::renew(const std::string& key, Holder holder) {
  call(lookups_, {"PUT", fmt::format("{}/claim?holder={}", key, holder)});
}

void DaemonStore::release(const std::string& key, Holder holder) {
  call(lookups_, {"DELETE", fmt::format("{}/claim?holder={}", key, holder)});
}

void DaemonStore::interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  for (Lane* lane : {&lookups_, &uploads_}) {
    for (Channel& channel : lane->channels) channel.interrupt();
  }
  freed_.notify_all();
}

}  // namespace weft::client::agent
