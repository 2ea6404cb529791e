#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/units.hpp"

/// The lines of a log. CR ends one as LF does, so that a progress bar is many short lines.
namespace weft::supervisor {

constexpr std::string_view kLineEnds = "\r\n";
/// GitHub and Azure put this before an error.
constexpr std::string_view kErrorMark = "##[error]";

/// Turns pieces of a stream into blocks of whole lines, in bounded memory: a very long line comes in overlapping parts.
class LineJoiner {
 public:
  /// Takes a block and its offset. Only the last block of a stream can lack its line end.
  using Sink = std::function<void(std::string_view, int64_t)>;

  /// `offset` is that of `bytes` in the log.
  void feed(std::string_view bytes, int64_t offset, const Sink& sink);
  void finish(const Sink& sink);

 private:
  std::string partial_;
  int64_t partial_offset_ = 0;
};

/// The position of the last CR or LF, or npos.
size_t last_line_end(std::string_view bytes);

/// The line that holds position `at`, cut to a few KiB around it.
std::string_view line_around(std::string_view block, size_t at);

/// Appends `line` without its terminal escapes.
void append_without_escapes(std::string& text, std::string_view line);

/// What a program wrote: the line without its indent and what CI systems, Docker, rattler-build, CTest and MSBuild put
/// before it.
std::string_view without_prefixes(std::string_view line);

/// The same without escapes.
std::string plain_text(std::string_view line);

/// Whether a line has the colour in which GitHub shows a step's script before it runs it.
bool is_echoed_script(std::string_view line);

/// The timestamp that a CI system put before the line.
std::optional<Time> time_of_line(std::string_view line);

/// A line as evidence: displayable, and cut to a few hundred bytes.
std::string evidence_text(std::string_view line);

}  // namespace weft::supervisor
