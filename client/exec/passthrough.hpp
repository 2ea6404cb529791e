#pragma once

#include <cstdio>
#include <memory>
#include <string_view>

#include <functional>
#include "runners/supervisor/supervisor.hpp"

namespace weft::client::exec {

using supervisor::Stream;

/// Writes to this process's standard output and error, in order, from a thread of its own. So a reader that stops
/// holds up the command, as it would without weft, but not its timeout or its signals.
class Passthrough {
 public:
  Passthrough();
  ~Passthrough();

  /// Never blocks.
  void write(Stream stream, std::string_view bytes);
  /// Waits a moment for the backlog to be small.
  bool has_room();
  /// Why writing to the stream has failed, as errno; or 0.
  int error(Stream stream) const;
  /// Waits until all is written. With `impatient`, only while the reader keeps reading.
  void flush(bool impatient);

 private:
  struct Queue;
  std::shared_ptr<Queue> queue_;
};

// The platform's part.

/// No translation of line ends on the standard streams.
void use_binary_streams();
/// A reader that has gone then shows as EPIPE.
void ignore_broken_pipes();
/// Lets SIGINT and SIGTERM end this process again.
void restore_signals();
/// Gives a function that puts the terminal back as it is now. It does nothing where this process has none to itself.
std::function<void()> remember_terminal();
/// Whether standard output and error lead to one place.
bool streams_are_one();
/// A file that no child inherits and that is gone once closed; or null.
std::FILE* open_temporary_file();
/// Writes all of it, and returns 0 or errno.
int write_fully(Stream stream, std::string_view bytes);

}  // namespace weft::client::exec
