#include "runners/cache/read_ahead.hpp"

namespace weft::cache {

ReadAhead::ReadAhead(Shelf& shelf, SourceFiles& files, const std::string& job_name)
    : shelf_(shelf), files_(files), name_("installed files of " + job_name), last_time_(shelf.word(name_)) {}

void ReadAhead::read(const std::stop_token& stop) try {
  files_.read_ahead(launcher::unpack<InstalledFiles>(last_time_), stop);
} catch (const nlohmann::json::exception&) {
  return;  // there is no list yet
}

void ReadAhead::pass_on() {
  const InstalledFiles used = files_.installed_files_used();
  if (used.programs.empty()) return;
  if (const std::string list = launcher::pack(used); list != last_time_) shelf_.put_word(name_, list);
}

}  // namespace weft::cache
