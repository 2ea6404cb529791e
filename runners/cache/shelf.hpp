#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "runners/cache/note.hpp"
#include "runners/cache/store.hpp"

namespace weft::cache {

/// One of ccache's results, with what it cost to make.
struct Compiled {
  double seconds = 0;
  int64_t memory = 0;
  std::string bytes;
};

/// The store, with types for its values, and made harmless: no call throws. After a failure it is left alone for a
/// while, in which everything is missing.
class Shelf {
 public:
  Shelf(Store& store, std::function<void(const std::string&)> warn) : store_(store), warn_(std::move(warn)) {}

  /// Notes and words are found by a name of any length.
  std::optional<Note> note(const std::string& name);
  void put_note(const std::string& name, const Note& note);
  std::string word(const std::string& name);
  void put_word(const std::string& name, const std::string& word);

  /// By ccache's key.
  Store::Status fetch(const std::string& key, Store::Holder holder, Compiled& found);
  /// False where it was not stored.
  bool put(const std::string& key, const Compiled& compiled);
  void renew(const std::string& key, Store::Holder holder);
  void release(const std::string& key, Store::Holder holder);

  /// Ends the calls in progress, quietly.
  void close();

 private:
  using Clock = std::chrono::steady_clock;

  bool guarded(const std::function<void()>& call);

  Store& store_;
  std::function<void(const std::string&)> warn_;
  std::atomic<size_t> bytes_on_their_way_ = 0;
  std::mutex mutex_;
  Clock::time_point away_until_;
  Clock::duration pause_{0};
  bool warned_ = false;
};

}  // namespace weft::cache
