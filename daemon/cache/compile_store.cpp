#include "daemon/cache/compile_store.hpp"

#include <fmt/format.h>

#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::daemon {
namespace {

std::string name_on_shelf(const std::string& shelf, const std::string& key) {
  if (key.size() != 64 || key.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw InputError(fmt::format("{} is no key; give 64 hexadecimal digits", quote(key)));
  return sha256_hex(key + shelf);
}

// Only those who could read its result wait for a holder.
std::string claim_name(const CacheScope& scope, const std::string& key) {
  return fmt::format("{} {} {}", name_on_shelf(scope.shelves.at(0), key), scope.cold ? scope.run : 0, scope.owner);
}

}  // namespace

std::optional<EntryFolder::Entry> CompileStore::find(const CacheScope& scope, const std::string& key) {
  for (const auto& shelf : scope.shelves) {
    auto entry = entries_.read(scope.owner, name_on_shelf(shelf, key));
    if (entry && (!scope.cold || entry->run == scope.run)) return entry;
  }
  return std::nullopt;
}

CompileStore::Found CompileStore::fetch(const CacheScope& scope, const std::string& key, const Holder& holder) {
  Found found{find(scope, key)};
  if (!found.entry) {
    const std::string claim = claim_name(scope, key);
    std::unique_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    found.claimed_by_another =
        holder.name.empty() ? claims_.is_held(claim, now) : !claims_.take(claim, holder.name, now, now + holder.lease);
    lock.unlock();
    if (found.claimed_by_another) {
      ++waits_;
      return found;
    }
    // The last holder may have stored it between the first look and the claim.
    if (!holder.name.empty()) found.entry = find(scope, key);
    if (found.entry) release(scope, key, holder);
  }
  ++(found.entry ? found_ : missing_);
  return found;
}

void CompileStore::put(const CacheScope& scope, const std::string& key, std::string_view bytes,
                       const std::string& sha256) {
  const std::string name = name_on_shelf(scope.shelves.at(0), key);
  if (sha256_hex(bytes) != sha256) throw InputError("the body does not have that digest; send it again");
  ++(entries_.write(scope.owner, name, bytes, sha256, scope.run) ? stored_ : dropped_);
  const std::lock_guard lock(mutex_);
  claims_.end(claim_name(scope, key));
}

void CompileStore::renew(const CacheScope& scope, const std::string& key, const Holder& holder) {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  claims_.take(claim_name(scope, key), holder.name, now, now + holder.lease);
}

void CompileStore::release(const CacheScope& scope, const std::string& key, const Holder& holder) {
  const std::lock_guard lock(mutex_);
  claims_.release(claim_name(scope, key), holder.name);
}

CompileStore::Figures CompileStore::figures() const {
  Figures figures{.owners = entries_.usage(),
                  .limit = entries_.limit(),
                  .found = found_,
                  .missing = missing_,
                  .waits = waits_,
                  .stored = stored_,
                  .dropped = dropped_,
                  .removed = entries_.counters()};
  for (const auto& [owner, usage] : figures.owners) {
    figures.total.entries += usage.entries;
    figures.total.bytes += usage.bytes;
  }
  return figures;
}

}  // namespace weft::daemon
