#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::cache {

/// Where compiles are kept, as one job may see it. Keys are 64 hexadecimal digits, and values are opaque.
/// Any thread may call. A call throws where the store is away or slow, and never gives damaged bytes.
class Store {
 public:
  enum class Status { found, missing, claimed_by_another };
  struct Answer {
    Status status = Status::missing;
    std::string bytes;
  };
  /// One of this job's compiles.
  using Holder = int64_t;
  static constexpr Holder kNobody = 0;

  Store() = default;
  Store(const Store&) = delete;
  virtual ~Store() = default;

  /// Where it is missing, `holder` has claimed it: others are told so until it is put, released or left unrenewed.
  virtual Answer fetch(const std::string& key, Holder holder) = 0;
  /// False where it is too large for any store of this kind. `is_result` tells a compile from what is noted of it.
  virtual bool put(const std::string& key, std::string_view bytes, bool is_result) = 0;
  virtual void renew(const std::string& key, Holder holder) = 0;
  virtual void release(const std::string& key, Holder holder) = 0;
  /// Makes the calls in progress, and all later ones, throw.
  virtual void interrupt() = 0;
};

}  // namespace weft::cache
