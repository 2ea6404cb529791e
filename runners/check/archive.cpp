#include "runners/check/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <utility>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "runners/check/utf8_names.hpp"

namespace weft::check {
namespace {

constexpr int64_t kFreeBytes = 256 << 20;
constexpr int64_t kMostRatio = 100;
constexpr int64_t kMostEntries = 500'000;
constexpr size_t kBlockBytes = 64 << 10;

constexpr std::array kZipEndings{".whl", ".conda", ".zip", ".nupkg", ".jar", ".aar", ".egg"};
constexpr std::array kTarEndings{".tar", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst",
                                 ".tgz", ".tbz2",   ".txz",     ".tzst"};
constexpr std::array kPackedStarts{"\x1F\x8B\x08", "BZh", "\xFD\x37zXZ", "\x28\xB5\x2F\xFD"};

template <typename Endings>
bool has_ending(std::string_view name, const Endings& endings) {
  return std::ranges::any_of(endings, [text = lower(name)](const char* ending) { return text.ends_with(ending); });
}

bool starts_as_zip(std::string_view head) { return head.starts_with("PK\3\4") || head.starts_with("PK\5\6"); }
bool starts_as_tar(std::string_view head) { return head.size() >= 262 && head.substr(257, 5) == "ustar"; }

/// One libarchive reader. Each call throws InputError where libarchive objects.
class Reader {
 public:
  archive* get() const { return handle_.get(); }

  void require(int status) const {
    if (status == ARCHIVE_OK) return;
    const char* reason = archive_error_string(get());
    throw InputError(fmt::format("cut short or corrupt: {}", display_text(trim(reason ? reason : "no reason given"))));
  }

  void open(const fs::path& file) const {
    require(archive_read_open_filename(get(), file.string().c_str(), kBlockBytes));
  }

  /// Null at the end.
  archive_entry* next() const {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    // It warns of a name that it cannot convert, and the bytes are still good.
    if (status != ARCHIVE_WARN) require(status);
    return entry;
  }

  std::string_view read() {
    const la_ssize_t length = archive_read_data(get(), block_.data(), block_.size());
    if (length < 0) require(ARCHIVE_FATAL);
    return {block_.data(), static_cast<size_t>(length)};
  }

 private:
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
  std::string block_ = std::string(kBlockBytes, '\0');
};

/// A file's bytes without their compression. A tar reader stops at its end mark, and would not see a cut after it.
class Unpacked {
 public:
  Unpacked(const fs::path& file, const UnpackBudget& budget) : budget_(budget) {
    archive_read_support_filter_gzip(reader_.get());
    archive_read_support_filter_bzip2(reader_.get());
    archive_read_support_filter_xz(reader_.get());
    archive_read_support_filter_zstd(reader_.get());
    archive_read_support_format_raw(reader_.get());
    reader_.open(file);
    reader_.next();
    head_ = read();
  }

  std::string_view head() const { return head_; }

  std::string_view read() {
    if (!head_.empty()) return std::exchange(head_, {});
    const std::string_view bytes = reader_.read();
    budget_.spend(std::ssize(bytes));
    return bytes;
  }

  // No exception may cross libarchive's frames.
  static la_ssize_t feed(archive* /*tar*/, void* self, const void** block) {
    auto& unpacked = *static_cast<Unpacked*>(self);
    try {
      const std::string_view bytes = unpacked.read();
      *block = bytes.data();
      return std::ssize(bytes);
    } catch (const InputError&) {
      unpacked.failure = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  std::exception_ptr failure;

 private:
  Reader reader_;
  UnpackBudget budget_;  // a copy, since entries pay for the same bytes, and nothing else for the headers
  std::string_view head_;
};

std::string text_or_empty(const char* first, const char* second) { return first ? first : second ? second : ""; }

void visit_whole(const Entry& entry, const std::function<void(const Entry&)>& visit) {
  visit(entry);
  while (!entry.read().empty()) continue;
}

void visit_entries(Reader& reader, UnpackBudget& budget, const std::function<void(const Entry&)>& visit) {
  const auto read = [&] {
    const std::string_view bytes = reader.read();
    budget.spend(std::ssize(bytes));
    return bytes;
  };
  while (archive_entry* entry = reader.next()) {
    budget.count_entry();
    budget.require(archive_entry_size(entry));
    std::string path = text_or_empty(archive_entry_pathname_utf8(entry), archive_entry_pathname(entry));
    if (path.starts_with("./")) path.erase(0, 2);
    const std::string link = text_or_empty(archive_entry_symlink(entry), archive_entry_hardlink(entry));
    if (archive_entry_filetype(entry) != AE_IFDIR) visit_whole({path, link, read}, visit);
  }
}

void read_zip(const fs::path& file, UnpackBudget& budget, const std::function<void(const Entry&)>& visit) {
  Reader reader;
  // The streaming reader would take a file that has lost its directory, which no installer does.
  archive_read_support_format_zip_seekable(reader.get());
  archive_read_set_format_option(reader.get(), "zip", "mac-ext", nullptr);
  try {
    reader.open(file);
  } catch (const InputError&) {
    throw InputError("cut short or corrupt: it lacks the directory that ends a zip file");
  }
  visit_entries(reader, budget, visit);
}

void read_tar(Unpacked& bytes, UnpackBudget& budget, const std::function<void(const Entry&)>& visit) {
  Reader reader;
  archive_read_support_format_tar(reader.get());
  try {
    reader.require(archive_read_open(reader.get(), &bytes, nullptr, Unpacked::feed, nullptr));
    visit_entries(reader, budget, visit);
  } catch (const InputError&) {
    if (!bytes.failure) throw;
  }
  if (bytes.failure) std::rethrow_exception(bytes.failure);
  if (archive_filter_bytes(reader.get(), 0) == archive_read_header_position(reader.get()))
    throw InputError("cut short or corrupt: it lacks the mark that ends a tar file");
  while (!bytes.read().empty()) continue;
}

}  // namespace

UnpackBudget::UnpackBudget(int64_t packed_bytes) : limit_(kFreeBytes + kMostRatio * packed_bytes) {}

void UnpackBudget::require(int64_t bytes) const {
  if (bytes <= limit_ - spent_) return;
  throw InputError(fmt::format("it unpacks to more than {}, which is {} plus {} times its size", format_size(limit_),
                               format_size(kFreeBytes), kMostRatio));
}

void UnpackBudget::spend(int64_t bytes) {
  require(bytes);
  spent_ += bytes;
}

void UnpackBudget::count_entry() {
  if (++entries_ > kMostEntries) throw InputError(fmt::format("it has more than {} entries", kMostEntries));
}

bool is_named_as_archive(std::string_view name) {
  return has_ending(name, kZipEndings) || has_ending(name, kTarEndings);
}

bool starts_as_archive(std::string_view head) {
  return starts_as_zip(head) || starts_as_tar(head) ||
         std::ranges::any_of(kPackedStarts, [&](const char* start) { return head.starts_with(start); });
}

void read_archive(const fs::path& file, const std::string& name, UnpackBudget& budget,
                  const std::function<void(const Entry&)>& visit) {
  const Utf8Names names;
  std::string head(4, '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
  if (starts_as_zip(head) || has_ending(name, kZipEndings)) return read_zip(file, budget, visit);
  Unpacked bytes(file, budget);
  if (starts_as_tar(bytes.head()) || has_ending(name, kTarEndings)) return read_tar(bytes, budget, visit);
  const std::string own_name = name.substr(name.rfind('/') + 1);
  visit_whole({own_name.substr(0, own_name.rfind('.')), "", [&] { return bytes.read(); }}, visit);
}

}  // namespace weft::check
