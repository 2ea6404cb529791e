#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>

#include "runners/cache/header_search.hpp"
#include "runners/cache/note.hpp"
#include "runners/cache/platform.hpp"

namespace weft::cache {

/// Those outside the job's folders, which the next job is likely to find in the same place.
struct InstalledFiles {
  std::set<std::string> programs;
  std::set<std::string> headers;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InstalledFiles, programs, headers)

/// Reads what compiles depend on, each file once while it stays the same. Any thread may call.
class SourceFiles {
 public:
  /// Of these programs' bytes. conda writes its folder into them, so `base_folder` is left out.
  /// Empty where one cannot be read.
  std::string programs_digest(const Words& programs, const std::string& base_folder);

  /// Fills in what the note says of its `files`. Gives the reason where they are no sound key, as when one was written
  /// after `since`; else nothing.
  std::string describe(Note& note, const launcher::Request& request, std::chrono::system_clock::time_point since);

  /// What the two calls above have read of them.
  InstalledFiles installed_files_used();
  /// It only saves those calls time: a file that changes afterwards is read again.
  void read_ahead(const InstalledFiles& files, const std::stop_token& stop);

 private:
  struct Contents {
    FileStamp stamp;
    std::string digest;
    bool reads_the_clock = false;
    Words header_names;
  };
  struct Listing {
    FileStamp stamp;
    Words names;
  };
  template <typename Facts>
  using Memo = std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<const Facts>>;

  template <typename Facts, typename Read>
  std::shared_ptr<const Facts> recall(Memo<Facts>& memo, const std::string& path, const Read& read);
  std::shared_ptr<const Contents> program(const std::string& path, const std::string& left_out);
  std::shared_ptr<const Contents> source(const std::string& path);
  std::shared_ptr<const Listing> listing_of(const std::string& folder);
  void note_use(const std::string& header);

  /// The headers that were read do not show a new file that would be found before one of them, one that
  /// `__has_include` asks for, or one that `#pragma once` passed over. So this is a digest of all else that is found.
  std::string rivals(const HeaderSearch& search, const Words& files_read, const std::string& directory);

  std::mutex mutex_;
  std::mutex programs_mutex_;
  Memo<Contents> sources_;
  Memo<Contents> programs_;
  Memo<Listing> folders_;
  InstalledFiles used_;
};

}  // namespace weft::cache
