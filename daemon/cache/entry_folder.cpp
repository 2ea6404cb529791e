#include "daemon/cache/entry_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kOwnerDigits = 32;
constexpr const char* kOwnerFile = "owner";
// The database and the logs need the disk more.
constexpr uintmax_t kDiskReserve = 256 << 20;

std::string folder_of_owner(const std::string& owner) { return sha256_hex(owner).substr(0, kOwnerDigits); }

std::string entry_path(const std::string& owner, const std::string& name) {
  return fmt::format("{}/{}/{}", folder_of_owner(owner), name.substr(0, 2), name);
}

}  // namespace

EntryFolder::EntryFolder(const fs::path& folder, int64_t limit) : folder_(folder / "v1"), limit_(limit) {}

void EntryFolder::note(const std::string& path, int64_t size, Order::iterator before) {
  const auto item = by_use_.insert(before, {path, size});
  items_[item->path] = item;
  Usage& usage = usage_[path.substr(0, kOwnerDigits)];
  ++usage.entries;
  usage.bytes += size;
  bytes_ += size;
}

void EntryFolder::forget(const std::string& path) {
  const auto found = items_.find(path);
  if (found == items_.end()) return;
  const auto item = found->second;
  Usage& usage = usage_[path.substr(0, kOwnerDigits)];
  --usage.entries;
  usage.bytes -= item->size;
  bytes_ -= item->size;
  items_.erase(found);
  by_use_.erase(item);
}

void EntryFolder::remove(const std::string& path) {
  std::error_code gone;
  fs::remove(folder_ / path, gone);
  forget(path);
}

void EntryFolder::make_room(int64_t size) {
  for (; !by_use_.empty() && bytes_ + size > limit_; ++counters_.evicted) remove(std::string(by_use_.front().path));
}

void EntryFolder::take_stock(const std::stop_token& stop) {
  std::vector<std::pair<fs::file_time_type, Item>> found;
  std::map<std::string, std::string> owners;
  const auto began = fs::file_time_type::clock::now() - std::chrono::seconds(1);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder_, error);
       entry != fs::recursive_directory_iterator() && !stop.stop_requested(); entry.increment(error)) {
    const std::string path = entry->path().lexically_relative(folder_).string();
    const uintmax_t size = entry->is_regular_file(error) ? entry->file_size(error) : 0;
    if (error || entry->is_directory(error)) continue;
    const auto used = entry->last_write_time(error);
    if (path.ends_with(".tmp")) {
      if (used < began) fs::remove(entry->path(), error);
    } else if (entry->path().filename() != kOwnerFile) {
      found.push_back({used, {path, in_blocks(size)}});
    } else {
      std::getline(std::ifstream(entry->path()), owners[path.substr(0, kOwnerDigits)]);
    }
  }
  std::ranges::sort(found, std::greater(), [](const auto& one) { return one.first; });
  const std::lock_guard lock(mutex_);
  owners_.merge(owners);
  for (const auto& [used, item] : found) {
    if (!items_.contains(item.path)) note(item.path, item.size, by_use_.begin());
  }
  make_room(0);
}

bool EntryFolder::has(const std::string& owner, const std::string& name) const {
  const std::string path = entry_path(owner, name);
  const std::lock_guard lock(mutex_);
  return items_.contains(path);
}

std::optional<EntryFolder::Entry> EntryFolder::read(const std::string& owner, const std::string& name) {
  const std::string path = entry_path(owner, name);
  std::error_code error;
  if (!fs::is_regular_file(folder_ / path, error)) return std::nullopt;
  std::optional<Entry> entry;
  try {
    entry = read_compile_entry(folder_ / path, name);
  } catch (const InputError&) {
    return std::nullopt;  // it was evicted just now
  }
  if (entry) fs::last_write_time(folder_ / path, fs::file_time_type::clock::now(), error);
  const std::lock_guard lock(mutex_);
  if (!entry) {
    ++counters_.damaged;
    remove(path);
  } else if (const auto found = items_.find(path); found != items_.end()) {
    by_use_.splice(by_use_.end(), by_use_, found->second);
  }
  return entry;
}

bool EntryFolder::write(const std::string& owner, const std::string& name, std::string_view bytes,
                        const std::string& sha256, int64_t run) try {
  const std::string path = entry_path(owner, name);
  const std::string text = compile_entry_text(name, bytes, sha256, run);
  const int64_t size = in_blocks(text.size());
  if (size > limit_) return false;
  const fs::path owner_file = folder_ / folder_of_owner(owner) / kOwnerFile;
  fs::create_directories((folder_ / path).parent_path());
  if (fs::space(folder_).available < kDiskReserve + text.size()) return false;
  if (!fs::exists(owner_file)) write_file(owner_file, owner);
  write_file(folder_ / path, text);

  const std::lock_guard lock(mutex_);
  owners_[folder_of_owner(owner)] = owner;
  forget(path);
  make_room(size);
  note(path, size, by_use_.end());
  return true;
} catch (const std::system_error&) {
  return false;
}

EntryFolder::Usage EntryFolder::clear(const std::optional<std::string>& owner) {
  const std::string start = owner ? folder_of_owner(*owner) : "";
  const fs::path doomed = folder_.parent_path() / ("removed-" + random_hex(6));
  Usage removed;
  std::unique_lock lock(mutex_);
  // One rename takes them all from their readers, those that are not counted yet too.
  std::error_code missing;
  fs::rename(owner ? folder_ / start : folder_, doomed, missing);
  for (auto item = by_use_.begin(); item != by_use_.end();) {
    const Item one = *item++;
    if (!one.path.starts_with(start)) continue;
    ++removed.entries;
    removed.bytes += one.size;
    forget(one.path);
  }
  lock.unlock();
  for (const auto& entry : fs::directory_iterator(folder_.parent_path(), missing)) {
    if (entry.path().filename().string().starts_with("removed-")) fs::remove_all(entry.path(), missing);
  }
  return removed;
}

std::map<std::string, EntryFolder::Usage> EntryFolder::usage() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, Usage> by_owner;
  for (const auto& [folder, usage] : usage_) {
    if (usage.entries > 0) by_owner[owners_.contains(folder) ? owners_.at(folder) : folder] = usage;
  }
  return by_owner;
}

EntryFolder::Counters EntryFolder::counters() const {
  const std::lock_guard lock(mutex_);
  return counters_;
}

}  // namespace weft::daemon
