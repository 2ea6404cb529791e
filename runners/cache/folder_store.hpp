#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "common/files.hpp"
#include "common/units.hpp"
#include "runners/cache/store.hpp"

namespace weft::cache {

/// A compile store in a folder, which any number of processes may use at once with no lock between them.
///
///   v1/XX/KEY       a CompileEntry, put in place in one step. Its time is that of its last use
///   v1/claims/KEY   an empty folder, since only one can make it. Its time is that of its last renewal
///
/// Where two take over a lapsed claim at once, the compile is done twice.
class FolderStore final : public Store {
 public:
  struct Settings {
    fs::path folder;
    int64_t limit = 0;
    int64_t run = 0;    ///< marks what is written
    bool cold = false;  ///< only what has that mark is read
    Duration lease = std::chrono::seconds(30);
  };

  /// Throws where the folder cannot be made.
  explicit FolderStore(Settings settings);
  /// Gives up its claims, and leaves the folder within its limit.
  ~FolderStore() override;

  Answer fetch(const std::string& key, Holder holder) override;
  bool put(const std::string& key, std::string_view bytes, bool is_result) override;
  void renew(const std::string& key, Holder holder) override;
  void release(const std::string& key, Holder holder) override;
  void interrupt() override { interrupted_ = true; }

 private:
  fs::path entry_path(const std::string& key) const;
  fs::path claim_path(const std::string& key) const;
  std::optional<std::string> read(const std::string& key) const;
  bool is_fresh(const fs::path& path) const;
  bool claim(const std::string& key, Holder holder);
  void end_claim(const std::string& key);
  void make_room(int64_t size);
  void shrink_to(int64_t size) const;

  const Settings settings_;
  const fs::path root_;
  std::atomic<bool> interrupted_ = false;
  std::mutex claims_mutex_;
  std::map<std::string, Holder> claims_;
  std::mutex room_mutex_;
  int64_t room_ = 0;  // what may be written before the folder is measured again
};

}  // namespace weft::cache
