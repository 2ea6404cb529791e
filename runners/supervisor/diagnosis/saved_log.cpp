#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "common/encoding.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "runners/supervisor/diagnosis/lines.hpp"
#include "runners/supervisor/diagnosis/log_scanner.hpp"

namespace weft::supervisor {
namespace {

using namespace std::string_view_literals;

constexpr size_t kPieceBytes = 256 << 10;

void refuse_archive(std::string_view start, const std::string& path) {
  for (const auto& [magic, command] : {std::pair("\x1F\x8B\x08"sv, "zcat"), std::pair("\x28\xB5\x2F\xFD"sv, "zstdcat"),
                                       std::pair("PK\x03\x04"sv, "unzip -p"), std::pair("\xFD\x37zXZ"sv, "xzcat")}) {
    if (start.starts_with(magic))
      throw InputError(fmt::format("{} is compressed; use `{} FILE | weft diagnose -`", quote(path), command));
  }
}

Encoding feed_saved_log(const std::string& path, LogScanner& scanner) {
  const auto fail = [&] { throw InputError(fmt::format("cannot read {}: {}", quote(path), std::strerror(errno))); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"),
                                                               std::fclose);
  std::FILE* const file = path == "-" ? stdin : opened.get();
  if (file == nullptr) fail();

  LineJoiner lines;
  const LineJoiner::Sink sink = [&](std::string_view block, int64_t offset) { scanner.feed(block, offset); };
  std::string buffer(kPieceBytes, '\0');
  Encoding encoding;
  int64_t offset = 0;
  for (bool first = true; const size_t count = std::fread(buffer.data(), 1, buffer.size(), file); first = false) {
    std::string_view piece(buffer.data(), count);
    if (first) {
      refuse_archive(piece, path);
      encoding = encoding_of(piece);
    }
    // Narrow bytes pass as they are, so that the evidence's offset is the file's.
    std::string decoded;
    if (encoding.unit_bytes > 1) {
      decoded = decode_text(piece.substr(first ? encoding.mark_bytes : 0), encoding);
      piece = decoded;
    }
    lines.feed(piece, offset, sink);
    offset += static_cast<int64_t>(piece.size());
    if (std::feof(file) != 0) break;
  }
  if (std::ferror(file) != 0) fail();
  lines.finish(sink);
  return encoding;
}

}  // namespace

Fingerprint fingerprint_of_saved_log(const std::string& path, std::shared_ptr<const Rules> rules) {
  LogScanner scanner(std::move(rules));
  scanner.start_fingerprint();
  feed_saved_log(path, scanner);
  return scanner.fingerprint();
}

LogReading read_saved_log(const std::string& path, std::shared_ptr<const Rules> rules, Fingerprint passed) {
  LogScanner scanner(std::move(rules), std::move(passed));
  const Encoding encoding = feed_saved_log(path, scanner);
  LogReading reading = scanner.finish();
  if (encoding.unit_bytes > 1) reading.diagnosis.evidence_offset.reset();
  if (reading.diagnosis.evidence.empty()) reading.diagnosis.evidence = "the log is empty";
  return reading;
}

}  // namespace weft::supervisor
