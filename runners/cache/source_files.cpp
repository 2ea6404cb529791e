#include "runners/cache/source_files.hpp"

#include <algorithm>
#include <fstream>
#include <unordered_set>

#include "common/crypto.hpp"
#include "runners/launcher/dependencies.hpp"
#include "runners/launcher/portable_paths.hpp"

namespace weft::cache {
namespace {

constexpr size_t kLargestFile = size_t{1} << 30;
constexpr int64_t kLargestRival = 16 << 20;
constexpr size_t kDigestDigits = 32;

std::string seen_from(const std::string& directory, const std::string& path) {
  return path.starts_with('/') ? path : directory + "/" + path;
}

// A file may change again within one tick of the clock that stamps it, which on some file systems is a second.
bool has_settled(const FileStamp& stamp) {
  using namespace std::chrono_literals;
  const auto age = std::chrono::system_clock::now().time_since_epoch() - stamp.changed;
  return age > (stamp.changed % 1s == 0s ? 2s : 50ms);
}

std::string macros_in(const Words& flags) {
  std::string text;
  for (const auto& flag : flags) {
    if (flag.find("-D") != std::string::npos) text += "#define " + flag + "\n";
  }
  return text;
}

std::string digest_without(const std::string& path, std::string_view left_out) {
  Sha256 digest;
  if (left_out.empty()) {
    std::ifstream file(path, std::ios::binary);
    std::string block(256 << 10, '\0');
    while (file.read(block.data(), std::ssize(block)) || file.gcount() > 0)
      digest.add(std::string_view(block).substr(0, file.gcount()));
    if (!file.eof()) throw InputError("cannot read " + path);
    return digest.hex();
  }
  const std::string bytes = read_file(path, kLargestFile);
  std::string_view rest = bytes;
  for (size_t at = rest.find(left_out); at != std::string_view::npos; at = rest.find(left_out)) {
    digest.add(rest.substr(0, at));
    rest.remove_prefix(at + left_out.size());
  }
  digest.add(rest);
  return digest.hex();
}

}  // namespace

template <typename Facts, typename Read>
std::shared_ptr<const Facts> SourceFiles::recall(Memo<Facts>& memo, const std::string& path, const Read& read) try {
  const auto stamp = stamp_of(path);
  if (!stamp) return nullptr;
  std::unique_lock lock(mutex_);
  const auto known = memo.find({stamp->device, stamp->inode});
  if (known != memo.end() && known->second->stamp == *stamp) return known->second;
  lock.unlock();
  const bool lasting = has_settled(*stamp);
  auto facts = std::make_shared<const Facts>(read(*stamp));
  lock.lock();
  if (lasting) memo[{stamp->device, stamp->inode}] = facts;
  return facts;
} catch (const std::exception&) {
  return nullptr;
}

std::shared_ptr<const SourceFiles::Contents> SourceFiles::program(const std::string& path,
                                                                  const std::string& left_out) {
  // The first compiles of a job all ask at once, for a hundred megabytes.
  const std::lock_guard lock(programs_mutex_);
  return recall(programs_, path,
                [&](const FileStamp& stamp) { return Contents{stamp, digest_without(path, left_out)}; });
}

std::shared_ptr<const SourceFiles::Contents> SourceFiles::source(const std::string& path) {
  return recall(sources_, path, [&](const FileStamp& stamp) {
    const std::string text = read_file(path, kLargestFile);
    return Contents{stamp, sha256_hex(text).substr(0, kDigestDigits), launcher::reads_the_clock(text),
                    launcher::header_names(text)};
  });
}

std::shared_ptr<const SourceFiles::Listing> SourceFiles::listing_of(const std::string& folder) {
  return recall(folders_, folder, [&](const FileStamp& stamp) {
    Listing listing{stamp};
    for (const auto& entry : fs::directory_iterator(folder)) listing.names.push_back(entry.path().filename().string());
    std::ranges::sort(listing.names);
    return listing;
  });
}

InstalledFiles SourceFiles::installed_files_used() {
  const std::lock_guard lock(mutex_);
  return used_;
}

void SourceFiles::read_ahead(const InstalledFiles& files, const std::stop_token& stop) {
  // What was a file on another runner may be a pipe here.
  const auto wanted = [&](const std::string& path) {
    return !stop.stop_requested() && stamp_of(path).value_or(FileStamp()).is_plain_file;
  };
  for (const auto& path : files.programs) {
    if (wanted(path)) program(path, "");
  }
  for (const auto& path : files.headers) {
    if (wanted(path)) source(path);
  }
}

std::string SourceFiles::programs_digest(const Words& programs, const std::string& base_folder) {
  Sha256 digest;
  for (const auto& path : programs) {
    const bool is_installed = !launcher::is_below(path, base_folder);
    const auto contents = program(path, is_installed ? "" : base_folder);
    if (!contents) return "";
    digest.add(contents->digest);
    const std::lock_guard lock(mutex_);
    if (is_installed) used_.programs.insert(path);
  }
  return digest.hex();
}

std::string SourceFiles::describe(Note& note, const launcher::Request& request,
                                  std::chrono::system_clock::time_point since) {
  constexpr const char* kChanged = "a file changed meanwhile";
  HeaderSearch search(request.search_folders);
  std::vector<std::shared_ptr<const Contents>> read;  // `search` points into these
  note.file_digests.clear();
  note.clock_reader.clear();
  for (const auto& file : note.files) {
    const auto& contents = read.emplace_back(source(seen_from(request.directory, file)));
    if (!contents) return kChanged;
    // A time still to come is another machine's, and no sign of a write.
    const auto written = contents->stamp.modified;
    if (written > since.time_since_epoch() && written <= std::chrono::system_clock::now().time_since_epoch())
      return kChanged;
    note.file_digests.push_back(contents->digest);
    if (contents->reads_the_clock) note.clock_reader = fs::path(file).filename().string();
    search.add_file(file, contents->header_names);
    note_use(file);
  }
  const Words names_in_flags = launcher::header_names(macros_in(request.flags));
  search.add_file(note.files.at(0), names_in_flags);
  note.rivals = rivals(search, note.files, request.directory);
  return "";
}

void SourceFiles::note_use(const std::string& header) {
  const std::lock_guard lock(mutex_);
  if (header.starts_with('/')) used_.headers.insert(header);
}

std::string SourceFiles::rivals(const HeaderSearch& search, const Words& files_read, const std::string& directory) {
  const std::unordered_set<std::string_view> known(files_read.begin(), files_read.end());
  std::string found;
  const auto look_at = [&](const std::string& rival) {
    if (known.contains(rival)) return;
    const std::string path = seen_from(directory, rival);
    const auto stamp = stamp_of(path);
    if (!stamp || !stamp->is_plain_file) return;
    const auto contents = stamp->size <= kLargestRival ? source(path) : nullptr;
    found += rival + '\0' + (contents ? contents->digest : "");
    if (contents) note_use(rival);
  };
  std::ranges::for_each(search.other_paths(), look_at);
  for (const auto& folder : search.folders()) {
    const auto listing = listing_of(seen_from(directory, folder));
    if (!listing) continue;
    for (const auto& entry : listing->names) {
      // gcc takes a precompiled header in place of the one that is named.
      if (entry.ends_with(".gch")) found += entry + '\0';
      for (const std::string_view name : search.names_through(entry)) look_at(folder + "/" + std::string(name));
    }
  }
  return sha256_hex(found).substr(0, kDigestDigits);
}

}  // namespace weft::cache
