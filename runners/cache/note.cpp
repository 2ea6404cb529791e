#include "runners/cache/note.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runners/launcher/compile_command.hpp"

namespace weft::cache {
namespace {

bool only_preprocesses(const std::string& flag) {
  return launcher::is_search_flag(flag) || flag.starts_with("-D") || flag.starts_with("-U") ||
         flag.find("-prefix-map=") != std::string::npos;
}

std::string first_not_in(const Words& words, const Words& others) {
  const auto found = std::ranges::find_if(words, [&](auto& word) { return std::ranges::count(others, word) == 0; });
  return found == words.end() ? "" : *found;
}

// Empty where these flags are as before.
std::string flag_change(Words before, Words now, bool preprocessor_flags) {
  for (Words* flags : {&before, &now})
    std::erase_if(*flags, [&](const std::string& flag) { return only_preprocesses(flag) != preprocessor_flags; });
  if (before == now) return "";
  const std::string added = first_not_in(now, before);
  const std::string removed = first_not_in(before, now);
  if (added.empty() && removed.empty()) return "the order of the flags";
  if (added.empty()) return fmt::format("{} (removed)", removed);
  return removed.empty() ? added : fmt::format("{} (was {})", added, removed);
}

}  // namespace

// A change to -D or -I need not change the object, so an edited file is the likelier reason and comes first.
Miss explain_miss(const std::optional<Note>& before, const Note& now) {
  if (!before || before->files.empty() || now.files.empty()) return {"new", ""};
  if (before->compiler_digest != now.compiler_digest) return {"compiler", now.compiler_version};
  if (auto flag = flag_change(before->flags, now.flags, false); !flag.empty()) return {"flag", flag};
  if (before->file_digests.at(0) != now.file_digests.at(0)) return {"source", ""};

  std::map<std::string, std::string> digests;
  for (size_t at = 0; at < before->files.size(); ++at) digests[before->files[at]] = before->file_digests.at(at);
  std::string added;
  for (size_t at = 1; at < now.files.size(); ++at) {
    const auto known = digests.find(now.files[at]);
    if (known != digests.end() && known->second != now.file_digests.at(at)) return {"header", now.files[at]};
    if (known == digests.end() && added.empty()) added = now.files[at];
  }
  if (auto flag = flag_change(before->flags, now.flags, true); !flag.empty()) return {"flag", flag};
  if (!added.empty()) return {"header", added};
  if (auto gone = first_not_in(before->files, now.files); !gone.empty()) return {"header", gone};
  if (before->rivals != now.rivals) return {"header", "one that it looks for and does not read"};
  if (!now.clock_reader.empty()) return {"uncacheable", now.clock_reader + " names the date or the time"};
  return {"evicted", ""};
}

}  // namespace weft::cache
