#include "runners/cache/folder_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/compile_entry.hpp"
#include "common/compile_protocol.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::cache {
namespace {

using FileClock = fs::file_time_type::clock;

constexpr size_t kKeyDigits = 64;
// Others write too, so the folder is measured each time that this share of its limit has been written.
constexpr int64_t kMeasuresPerLimit = 16;
// The build needs the disk more.
constexpr uintmax_t kSpaceForTheBuild = 256 << 20;

bool starts_with_key(const std::string& name) {
  return std::min(name.find_first_not_of("0123456789abcdef"), name.size()) == kKeyDigits;
}

void touch(const fs::path& path) {
  std::error_code gone;
  fs::last_write_time(path, FileClock::now(), gone);
}

}  // namespace

FolderStore::FolderStore(Settings settings)
    : settings_(std::move(settings)), root_(fs::absolute(settings_.folder) / "v1") {
  std::error_code error;
  fs::create_directories(root_ / "claims", error);
  if (error) throw InputError(fmt::format("cannot write in {}: {}", quote(settings_.folder.string()), error.message()));
}

FolderStore::~FolderStore() {
  while (!claims_.empty()) end_claim(std::string(claims_.begin()->first));
  shrink_to(settings_.limit);
}

fs::path FolderStore::entry_path(const std::string& key) const {
  if (interrupted_) throw std::runtime_error("interrupted");
  if (key.size() != kKeyDigits || !starts_with_key(key)) throw InputError(quote(key) + " is no key");
  return root_ / key.substr(0, 2) / key;
}

// Only those who could read its result wait for a holder.
fs::path FolderStore::claim_path(const std::string& key) const {
  return root_ / "claims" / (settings_.cold ? fmt::format("{}-{}", key, settings_.run) : key);
}

std::optional<std::string> FolderStore::read(const std::string& key) const {
  const fs::path file = entry_path(key);
  if (std::error_code missing; !fs::is_regular_file(fs::symlink_status(file, missing))) return std::nullopt;
  std::optional<CompileEntry> entry;
  try {
    entry = read_compile_entry(file, key);
  } catch (const InputError&) {
    return std::nullopt;  // it was evicted just now
  }
  if (!entry || (settings_.cold && entry->run != settings_.run)) return std::nullopt;
  touch(file);
  return std::move(entry->bytes);
}

// A time far ahead is another machine's, and must not hold anyone up.
bool FolderStore::is_fresh(const fs::path& path) const {
  std::error_code missing;
  const auto time = fs::last_write_time(path, missing);
  return !missing && std::chrono::abs(FileClock::now() - time) < settings_.lease;
}

bool FolderStore::claim(const std::string& key, Holder holder) {
  const fs::path path = claim_path(key);
  const std::lock_guard lock(claims_mutex_);
  const auto held = claims_.find(key);
  const bool is_own = held != claims_.end() && held->second == holder;
  std::error_code read_only;
  if (!fs::create_directory(path, read_only) && !is_own && is_fresh(path)) return false;
  touch(path);
  claims_[key] = holder;
  return true;
}

void FolderStore::end_claim(const std::string& key) {
  std::error_code gone;
  if (claims_.erase(key) > 0) fs::remove(claim_path(key), gone);
}

Store::Answer FolderStore::fetch(const std::string& key, Holder holder) {
  auto bytes = read(key);
  if (!bytes) {
    if (holder == kNobody ? is_fresh(claim_path(key)) : !claim(key, holder)) return {Status::claimed_by_another};
    // The last holder may have stored it between the first look and the claim.
    bytes = read(key);
    if (!bytes) return {Status::missing};
    release(key, holder);
  }
  return {Status::found, std::move(*bytes)};
}

bool FolderStore::put(const std::string& key, std::string_view bytes, bool /*is_result*/) {
  const fs::path file = entry_path(key);
  const std::string text = compile_entry_text(key, bytes, sha256_hex(bytes), settings_.run);
  const bool fits = bytes.size() <= protocol::kMostCompileBytes && in_blocks(text.size()) <= settings_.limit;
  if (fits) {
    make_room(in_blocks(text.size()));
    if (fs::space(root_).available < kSpaceForTheBuild + text.size()) throw InputError("its disk is nearly full");
    fs::create_directories(file.parent_path());
    write_file(file, text);
    touch(file);
  }
  const std::lock_guard lock(claims_mutex_);
  end_claim(key);
  return fits;
}

void FolderStore::renew(const std::string& key, Holder holder) {
  const std::lock_guard lock(claims_mutex_);
  if (const auto held = claims_.find(key); held != claims_.end() && held->second == holder) touch(claim_path(key));
}

void FolderStore::release(const std::string& key, Holder holder) {
  const std::lock_guard lock(claims_mutex_);
  if (const auto held = claims_.find(key); held != claims_.end() && held->second == holder) end_claim(key);
}

void FolderStore::make_room(int64_t size) {
  const std::lock_guard lock(room_mutex_);
  if (size > room_) {
    room_ = std::max(size, settings_.limit / kMeasuresPerLimit);
    shrink_to(settings_.limit - room_);
  }
  room_ -= size;
}

// It removes only what has a key's name, in case the folder holds something else too.
void FolderStore::shrink_to(int64_t size) const {
  std::vector<std::tuple<fs::file_time_type, int64_t, fs::path>> entries;
  int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator shelf(root_, error); shelf != fs::end(shelf); shelf.increment(error)) {
    if (shelf->is_symlink(error)) continue;
    for (fs::directory_iterator file(shelf->path(), error); file != fs::end(file); file.increment(error)) {
      const std::string name = file->path().filename().string();
      if (!starts_with_key(name)) continue;
      if (name.size() > kKeyDigits || !file->is_regular_file(error)) {
        // A claim or a draft, which a killed job may have left.
        if (!is_fresh(file->path())) fs::remove(file->path(), error);
      } else if (const uintmax_t bytes = file->file_size(error); !error) {
        entries.emplace_back(file->last_write_time(error), in_blocks(bytes), file->path());
        total += in_blocks(bytes);
      }
    }
  }
  std::ranges::sort(entries);
  for (const auto& [used, bytes, path] : entries) {
    if (total <= size) break;
    fs::remove(path, error);
    total -= bytes;
  }
}

}  // namespace weft::cache
