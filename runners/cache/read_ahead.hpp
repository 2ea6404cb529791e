#pragma once

#include <thread>

#include "runners/cache/shelf.hpp"
#include "runners/cache/source_files.hpp"

namespace weft::cache {

/// Reads the compilers and system headers that a job of this name used last time, while this one still configures.
/// Its first compile would otherwise wait for hundreds of megabytes, from a disk that a new runner has not read yet.
class ReadAhead {
 public:
  ReadAhead(Shelf& shelf, SourceFiles& files, const std::string& job_name);

  /// Stores what this job has used, for the next.
  void pass_on();

 private:
  void read(const std::stop_token& stop);

  Shelf& shelf_;
  SourceFiles& files_;
  const std::string name_;
  const std::string last_time_;
  std::jthread reader_{[this](const std::stop_token& stop) { read(stop); }};
};

}  // namespace weft::cache
