#include "runners/supervisor/output.hpp"

namespace weft::supervisor {

Output::Output(const Settings& settings)
    : settings_(settings),
      secrets_(settings.secrets),
      scanner_(settings.rules, Fingerprint(settings.passed_fingerprint)),
      to_scanner_([this](std::string_view block, int64_t offset) {
        scanner_.feed(block, offset);
        inventory_.feed(block);
      }) {
  for (const Stream stream : {Stream::out, Stream::err}) paths_.push_back({stream, Masker(secrets_)});
  if (settings.makes_fingerprint) scanner_.start_fingerprint();
}

void Output::add_rescued(Stream stream) {
  paths_.push_back({settings_.merged ? Stream::out : stream, Masker(secrets_, true)});
}

void Output::take(Channel channel, std::string_view bytes) {
  taken_ += static_cast<int64_t>(bytes.size());
  Path& path = paths_.at(channel);
  pass_on(path, path.masker.feed(bytes));
}

void Output::pass_on(Path& path, std::string_view masked) {
  if (masked.empty()) return;
  if (settings_.sink) settings_.sink(path.stream, masked);
  path.lines.feed(masked, written_, to_scanner_);
  written_ += static_cast<int64_t>(masked.size());
}

void Output::finish() {
  for (auto& path : paths_) pass_on(path, path.masker.finish());
}

std::string Output::fingerprint() {
  for (auto& path : paths_) path.lines.finish(to_scanner_);
  return scanner_.fingerprint().text();
}

LogReading Output::read_log() {
  for (auto& path : paths_) path.lines.finish(to_scanner_);
  return scanner_.finish();
}

}  // namespace weft::supervisor
