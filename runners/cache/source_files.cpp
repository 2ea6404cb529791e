#include "runners/cache/source_files.hpp"

#include <algorithm>
#include <fstream>
#include <unordered_map>

#include "common/crypto.hpp"
#include "runners/launcher/dependencies.hpp"
#include "runners/launcher/portable_paths.hpp"

namespace weft::cache {
namespace {

constexpr size_t kLargestFile = size_t{1} << 30;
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

Words names_asked_for(std::string_view text) {
  Words names;
  for (size_t at = text.find("__has_include"); at != std::string_view::npos; at = text.find("__has_include", at + 1)) {
    const size_t open = text.find_first_of("<\")\n", at);
    if (open == std::string_view::npos || text[open] == ')' || text[open] == '\n') continue;
    const size_t close = text.find_first_of(">\"\n", open + 1);
    if (close != std::string_view::npos) names.emplace_back(text.substr(open + 1, close - open - 1));
  }
  return names;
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
                    launcher::has_assembler_include(text), names_asked_for(text)};
  });
}

InstalledFiles SourceFiles::installed_files_used() {
  const std::lock_guard lock(mutex_);
  return used_;
}

void SourceFiles::read_ahead(const InstalledFiles& files, const std::stop_token& stop) {
  // What was a file on another runner may be a pipe here.
  const auto wanted = [&](const std::string& path) {
    std::error_code absent;
    return !stop.stop_requested() && fs::is_regular_file(path, absent);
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
  Words wanted = note.files;
  Words folders = request.search_folders;
  folders.emplace_back("/usr/local/include");
  note.file_digests.clear();
  note.clock_reader.clear();
  for (const auto& file : note.files) {
    const auto contents = source(seen_from(request.directory, file));
    if (!contents) return kChanged;
    if (contents->has_assembler_include) return fs::path(file).filename().string() + " has the assembler read a file";
    // A time still to come is another machine's, and no sign of a write.
    const auto written = contents->stamp.modified;
    if (written > since.time_since_epoch() && written <= std::chrono::system_clock::now().time_since_epoch())
      return kChanged;
    note.file_digests.push_back(contents->digest);
    if (contents->reads_the_clock) note.clock_reader = fs::path(file).filename().string();
    wanted.insert(wanted.end(), contents->asked_for.begin(), contents->asked_for.end());
    const size_t slash = file.rfind('/');
    folders.push_back(slash == std::string::npos ? "." : file.substr(0, slash));
  }
  note.rivals = rivals(wanted, folders, request.directory);
  const std::lock_guard lock(mutex_);
  for (const auto& file : note.files) {
    if (file.starts_with('/')) used_.headers.insert(file);
  }
  return "";
}

std::string SourceFiles::rivals(const Words& wanted, const Words& folders, const std::string& directory) {
  // How a header was named is not known, so each ending of its path counts: c.h, b/c.h and a/b/c.h.
  std::unordered_map<std::string_view, std::set<std::string_view>> endings_by_first_part;
  for (const std::string_view path : wanted) {
    for (size_t start = 0; start < path.size();) {
      const size_t end = std::min(path.find('/', start), path.size());
      endings_by_first_part[path.substr(start, end - start)].insert(path.substr(start));
      start = end + 1;
    }
  }
  const std::unordered_set<std::string_view> known(wanted.begin(), wanted.end());
  std::string found;
  for (const auto& folder : std::set(folders.begin(), folders.end())) {
    const std::string path = seen_from(directory, folder);
    const auto listing = recall(folders_, path, [&](const FileStamp& stamp) {
      Listing fresh{stamp};
      for (const auto& entry : fs::directory_iterator(path)) fresh.names.push_back(entry.path().filename().string());
      std::ranges::sort(fresh.names);
      return fresh;
    });
    if (!listing) continue;
    for (const auto& name : listing->names) {
      const auto endings = endings_by_first_part.find(name);
      if (endings == endings_by_first_part.end()) continue;
      for (const std::string_view ending : endings->second) {
        const std::string rival = folder + "/" + std::string(ending);
        if (ending == name || known.contains(rival) || stamp_of(seen_from(directory, rival))) found += rival + '\0';
      }
    }
  }
  return sha256_hex(found).substr(0, kDigestDigits);
}

}  // namespace weft::cache
