#include "client/display/log_filter.hpp"

#include "client/display/terminal.hpp"
#include "common/files.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

constexpr unsigned char kEscape = 0x1b;
constexpr size_t kLongestStyle = 64;
constexpr std::string_view kAzureMarker = "##vso";

size_t announced_length(unsigned char first) {
  if (first >= 0xf0) return 4;
  if (first >= 0xe0) return 3;
  return first >= 0xc0 ? 2 : 1;
}

}  // namespace

bool under_workflow_runner() {
  return lower(environment("GITHUB_ACTIONS").value_or("")) == "true" ||
         lower(environment("TF_BUILD").value_or("")) == "true";
}

LogFilter LogFilter::for_stream(std::FILE* stream) {
  return LogFilter({.terminal = terminal_size(stream).has_value(),
                    .colour = environment("NO_COLOR").value_or("").empty(),
                    .workflow = under_workflow_runner()});
}

std::string_view LogFilter::feed(std::string_view bytes) {
  if (!rules_.terminal && !rules_.workflow) return bytes;
  output_.clear();
  if (rules_.terminal) {
    for (const char byte : bytes) take(byte);
  } else {
    emit(bytes);
  }
  return output_;
}

std::string_view LogFilter::finish() {
  output_.clear();
  if (within_ == Within::text) show_held();
  if (coloured_) emit("\x1b[0m");
  held_.clear();
  within_ = Within::text;
  coloured_ = false;
  return output_;
}

void LogFilter::take(unsigned char byte) {
  // A sequence that was never ended costs the rest of its line at most.
  if (within_ != Within::text && (byte == '\n' || byte == kEscape)) {
    within_ = Within::text;
    held_.clear();
  }
  switch (within_) {
    case Within::text: return take_text(byte);
    case Within::control_sequence: return take_control_sequence(byte);
    case Within::control_string:
      if (byte == '\a') within_ = Within::text;
      return;
    case Within::escape:
      if (byte == '[') {
        within_ = Within::control_sequence;
      } else if (std::string_view("]PX^_").find(static_cast<char>(byte)) != std::string_view::npos) {
        within_ = Within::control_string;
      } else if (byte < ' ' || byte > '/') {  // bytes in that range lead up to the final one
        within_ = Within::text;
      }
  }
}

void LogFilter::take_text(unsigned char byte) {
  const char character = static_cast<char>(byte);
  if ((byte & 0xc0) != 0x80) show_held();
  if (byte >= 0x80) {
    held_ += character;
    if (held_.size() == announced_length(held_[0])) show_held();
  } else if (byte == kEscape) {
    within_ = Within::escape;
  } else if ((byte >= ' ' && byte != 0x7f) || byte == '\n' || byte == '\r' || byte == '\t') {
    emit({&character, 1});
  }
}

void LogFilter::take_control_sequence(unsigned char byte) {
  if (byte < '@') {
    if (held_.size() <= kLongestStyle) held_ += static_cast<char>(byte);
    return;
  }
  const bool style =
      byte == 'm' && held_.size() <= kLongestStyle && held_.find_first_not_of("0123456789;:") == std::string::npos;
  if (style && rules_.colour) {
    emit("\x1b[" + held_ + "m");
    coloured_ = true;
  }
  held_.clear();
  within_ = Within::text;
}

void LogFilter::show_held() {
  if (held_.empty()) return;
  emit(display_text(held_));
  held_.clear();
}

// Workflow commands are looked for last, since dropping an escape could join two halves of one.
void LogFilter::emit(std::string_view text) {
  if (!rules_.workflow) {
    output_ += text;
    return;
  }
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte == ':' && leading_colon_) output_ += ' ';
    if (byte == '[' && (marker_ == 2 || marker_ == kAzureMarker.size())) output_ += ' ';
    output_ += character;

    leading_colon_ = byte == ':' && blank_line_;
    // GitHub trims Unicode's spaces too, so any byte outside ASCII may be part of one.
    blank_line_ = byte == '\n' || byte == '\r' || (blank_line_ && (byte <= ' ' || byte >= 0x80));
    if (byte == '#') {
      marker_ = marker_ == 1 || marker_ == 2 ? 2 : 1;
    } else {
      const bool goes_on = marker_ >= 2 && marker_ < kAzureMarker.size() && (byte | 0x20) == kAzureMarker[marker_];
      marker_ = goes_on ? marker_ + 1 : 0;
    }
  }
}

}  // namespace weft::client
