#include <algorithm>
#include <future>
#include <list>

#include "client/container/linked_store.hpp"
#include "common/compile_protocol.hpp"
#include "common/error.hpp"

namespace weft::client::container {
namespace {

Message store_answer(cache::Store& store, const Message& request) try {
  const std::string verb = request.head.at("verb");
  const std::string key = request.head.at("key");
  // The job can reach the socket too, and a key becomes part of a path.
  if (key.size() != 64 || key.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw InputError("that is no key of the compile store");
  if (verb == "put") return {{{"stored", store.put(key, request.bytes, request.head.at("is_result"))}}};
  const cache::Store::Holder holder = request.head.at("holder");
  if (verb == "fetch") {
    cache::Store::Answer answer = store.fetch(key, holder);
    return {{{"status", answer.status}}, std::move(answer.bytes)};
  }
  if (verb == "renew") store.renew(key, holder);
  if (verb == "release") store.release(key, holder);
  return {Json::object()};
} catch (const std::exception& error) {
  return {{{"error", error.what()}}};
}

}  // namespace

Message LinkedStore::call(const Json& request, std::string_view bytes) {
  Link link(listener_);
  std::unique_lock lock(mutex_);
  if (interrupted_) throw LinkClosed();
  calls_.insert(&link);
  lock.unlock();
  Message answer;
  try {
    link.send(request, bytes);
    answer = link.receive();
  } catch (const std::exception& error) {
    answer.head = {{"error", error.what()}};
  }
  lock.lock();
  calls_.erase(&link);
  if (answer.head.contains("error")) throw std::runtime_error(answer.head["error"].get<std::string>());
  return answer;
}

cache::Store::Answer LinkedStore::fetch(const std::string& key, Holder holder) {
  Message answer = call({{"verb", "fetch"}, {"key", key}, {"holder", holder}});
  return {answer.head.at("status").get<Status>(), std::move(answer.bytes)};
}

bool LinkedStore::put(const std::string& key, std::string_view bytes, bool is_result) {
  if (bytes.size() > protocol::kMostCompileBytes) return false;
  return call({{"verb", "put"}, {"key", key}, {"is_result", is_result}}, bytes).head.at("stored");
}

void LinkedStore::renew(const std::string& key, Holder holder) {
  call({{"verb", "renew"}, {"key", key}, {"holder", holder}});
}

void LinkedStore::release(const std::string& key, Holder holder) {
  call({{"verb", "release"}, {"key", key}, {"holder", holder}});
}

void LinkedStore::interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  for (Link* link : calls_) link->close();
}

std::jthread serve_store(LinkListener& listener, cache::Store& store) {
  return std::jthread([&listener, &store](const std::stop_token& stop) {
    struct Call {
      std::unique_ptr<Link> link;
      std::future<void> done;
    };
    std::list<Call> calls;
    while (!stop.stop_requested()) {
      calls.remove_if([](const Call& call) { return call.done.wait_for(Duration(0)) == std::future_status::ready; });
      std::unique_ptr<Link> link = listener.accept(Duration(50));
      if (!link) continue;
      auto done = std::async(std::launch::async, [&store, &caller = *link] {
        const Message answer = store_answer(store, caller.receive());
        caller.send(answer.head, answer.bytes);
      });
      calls.push_back({std::move(link), std::move(done)});
    }
    store.interrupt();
    for (const Call& call : calls) call.link->close();
  });
}

}  // namespace weft::client::container
