#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "runners/supervisor/diagnosis/lines.hpp"
#include "runners/supervisor/diagnosis/log_scanner.hpp"
#include "runners/supervisor/inventory.hpp"
#include "runners/supervisor/masker.hpp"
#include "runners/supervisor/process/tree.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace weft::supervisor {

/// The way of a job's bytes from its pipes: masked, then to the sink and the rules. Each pipe is masked by itself, so
/// that another's bytes cannot split a secret.
class Output {
 public:
  explicit Output(const Settings& settings);

  /// The next channel is a rescued pipe whose bytes belong to `stream`.
  void add_rescued(Stream stream);
  void take(Channel channel, std::string_view bytes);
  /// Passes on what masking has held back.
  void finish();

  /// Before masking.
  int64_t bytes_taken() const { return taken_; }
  const Secrets& secrets() const { return secrets_; }
  LogScanner& scanner() { return scanner_; }
  /// After `finish`, and once.
  LogReading read_log();
  /// After `finish`.
  std::string fingerprint();
  Json inventory() const { return inventory_.items(); }

 private:
  struct Path {
    Stream stream;
    Masker masker;
    LineJoiner lines;
  };

  void pass_on(Path& path, std::string_view masked);

  const Settings& settings_;
  Secrets secrets_;
  LogScanner scanner_;
  Inventory inventory_;
  LineJoiner::Sink to_scanner_;
  std::deque<Path> paths_;
  int64_t taken_ = 0;
  int64_t written_ = 0;
};

}  // namespace weft::supervisor
