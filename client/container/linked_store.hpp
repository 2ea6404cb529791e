#pragma once

#include <mutex>
#include <set>
#include <thread>

#include "client/container/link.hpp"
#include "runners/cache/store.hpp"

/// The agent's compile store, from inside a container. Each call has a link of its own, so none waits behind another.
namespace weft::client::container {

class LinkedStore final : public cache::Store {
 public:
  explicit LinkedStore(fs::path listener) : listener_(std::move(listener)) {}

  Answer fetch(const std::string& key, Holder holder) override;
  bool put(const std::string& key, std::string_view bytes, bool is_result) override;
  void renew(const std::string& key, Holder holder) override;
  void release(const std::string& key, Holder holder) override;
  void interrupt() override;

 private:
  Message call(const Json& request, std::string_view bytes = {});

  const fs::path listener_;
  std::mutex mutex_;
  std::set<Link*> calls_;
  bool interrupted_ = false;
};

/// The agent's end. It answers until the thread is stopped, and then interrupts the store.
std::jthread serve_store(LinkListener& listener, cache::Store& store);

}  // namespace weft::client::container
