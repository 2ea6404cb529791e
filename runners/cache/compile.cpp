#include "runners/cache/compile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::cache {

Compile::Compile(const Room& room, Floor::Id id, launcher::Request request)
    : room_(room), id_(id), request_(std::move(request)) {}

std::string Compile::place_name() const {
  return fmt::format("{}\n{}\n{}", request_.place, request_.source, request_.output);
}

// Failing this very command, the last one that made the same file: in this job, or else in any.
void Compile::recall() {
  if (request_.obstacle.empty()) {
    now_.compiler_version = request_.compiler_version;
    const std::string programs = room_.files.programs_digest(request_.compiler_files, request_.base_folder);
    if (!programs.empty()) now_.compiler_digest = sha256_hex(request_.compiler_version + programs);
    for (const auto& flag : request_.flags) now_.flags.push_back(room_.secrets.mask(flag));
  }
  // Only the job tells apart two links of one name.
  const std::string how = now_.compiler_digest.empty() ? room_.job_name : now_.compiler_digest;
  recipe_ = sha256_hex(launcher::pack(std::vector<Words>{{place_name(), how}, request_.flags}));
  before_ = room_.shelf.note(recipe_);
  before_holds_ = before_ && !before_->files.empty();
  for (const std::string& job : {room_.job_name, std::string()}) {
    const std::string other = before_ ? "" : room_.shelf.word(job + "\n" + place_name());
    if (!other.empty()) before_ = room_.shelf.note(other);
  }
  expected_memory_ = before_ ? before_->memory : 0;
  expected_seconds_ = before_ ? before_->seconds : 0;
}

void Compile::check_note() {
  if (before_holds_) {
    now_.files = before_->files;
    before_holds_ = room_.files.describe(now_, request_, began_).empty() &&
                    now_.file_digests == before_->file_digests && now_.rivals == before_->rivals;
  }
  if (before_holds_) {
    now_ = *before_;
  } else {
    now_.files.clear();
  }
}

launcher::Terms Compile::begin() {
  const std::lock_guard lock(mutex_);
  recall();
  room_.floor.take_core(id_, expected_memory_, expected_seconds_);
  began_ = std::chrono::system_clock::now();
  check_note();
  // Where a file reads the clock, only the preprocessor can tell what the text is now.
  return {.compiler_digest = now_.compiler_digest,
          .inputs_digest = now_.clock_reader.empty() ? now_.inputs_digest : ""};
}

// A compile holds one claim at a time, and none while it waits, so no two wait for each other.
void Compile::set_claim(const std::string& key) {
  std::unique_lock lock(claim_mutex_);
  const std::string old = std::exchange(claim_, key);
  lock.unlock();
  if (!old.empty() && old != key) room_.shelf.release(old, id_);
}

void Compile::renew_claim(Floor::Clock::time_point since) {
  std::unique_lock lock(claim_mutex_);
  const std::string key = claim_;
  lock.unlock();
  if (!key.empty() && (concluded_ || room_.floor.has_worked(id_, since))) room_.shelf.renew(key, id_);
}

std::optional<std::string> Compile::get(const std::string& key) {
  const std::lock_guard lock(mutex_);
  if (concluded_ || made_ || fetched_) return std::nullopt;
  if (key != claim_) set_claim("");
  Compiled found;
  Store::Status status = room_.shelf.fetch(key, id_, found);
  while (status == Store::Status::claimed_by_another) status = wait_for_holder(key, found);
  if (status == Store::Status::missing) {
    set_claim(key);
    if (room_.is_too_late_for(expected_seconds_)) wait_for_next_leg();
    return std::nullopt;
  }
  fetched_ = {found.seconds, found.memory};
  return std::move(found.bytes);
}

// The leg's end kills it. Meanwhile its core goes to a compile that there is still time for.
void Compile::wait_for_next_leg() {
  set_claim("");
  room_.floor.give_back_core(id_);
  waits_for_next_leg_ = true;
  while (room_.floor.pause(id_, Duration(200)) && !concluded_) continue;
}

bool Compile::is_compiling() {
  const std::lock_guard lock(claim_mutex_);
  return !claim_.empty();
}

std::string Compile::description() const {
  if (request_.source.empty()) return "the link of " + quote(fs::path(request_.output).filename().string());
  return "the compile of " + quote(fs::path(request_.source).filename().string());
}

// The claim is taken only with a core in hand, so whoever can start first does the work.
Store::Status Compile::wait_for_holder(const std::string& key, Compiled& found) {
  const auto start = Floor::Clock::now();
  room_.floor.give_back_core(id_);
  waits_for_another_ = true;
  Store::Status status = Store::Status::claimed_by_another;
  bool present = true;
  while (present && status == Store::Status::claimed_by_another) {
    const auto so_far = std::chrono::duration_cast<Duration>(Floor::Clock::now() - start);
    present = room_.floor.pause(id_, std::clamp(so_far / 10, Duration(20), Duration(2000))) && !concluded_;
    status = present ? room_.shelf.fetch(key, Store::kNobody, found) : Store::Status::missing;
  }
  waits_for_another_ = false;
  if (present && status == Store::Status::missing) {
    room_.floor.take_core(id_, expected_memory_, expected_seconds_);
    status = room_.shelf.fetch(key, id_, found);
  }
  waited_ += Floor::Clock::now() - start;
  return status;
}

void Compile::put(const std::string& key, std::string bytes) {
  const std::lock_guard lock(mutex_);
  if (!concluded_) made_.emplace(key, Compiled{.bytes = std::move(bytes)});
}

std::string Compile::write_note(const launcher::Result& result, const Compiled& cost) {
  if (!result.files.empty()) now_.files = result.files;
  now_.inputs_digest = result.inputs_digest;
  now_.memory = cost.memory;
  now_.seconds = cost.seconds;
  std::string doubt = now_.files.empty() ? result.obstacle : room_.files.describe(now_, request_, began_);
  has_new_note_ = !now_.files.empty() && doubt.empty();
  // The object may be of other text than its key.
  if (!has_new_note_) made_.reset();
  return doubt;
}

launcher::Verdict Compile::conclude(const launcher::Result& result) {
  concluded_ = true;
  const Floor::Usage usage = room_.floor.finish(id_);
  const std::lock_guard lock(mutex_);
  const int64_t memory = std::max(usage.peak_memory, result.peak_memory_bytes);
  launcher::Verdict verdict{.seconds_waited = std::exchange(waited_, {}).count(), .peak_memory_bytes = memory};
  if (usage.ended_for_memory && result.exit_code != 0) {
    set_claim("");
    made_.reset();
    fetched_.reset();
    expected_memory_ = std::max(expected_memory_ + expected_memory_ / 2, 2 * memory);
    room_.floor.give_back_core(id_);
    room_.floor.take_core(id_, expected_memory_, expected_seconds_);
    concluded_ = false;
    return {.again = true};
  }

  const double seconds = std::max(0.0, result.seconds - verdict.seconds_waited);
  if (result.exit_code != 0) {
    made_.reset();
    has_new_note_ = false;
  } else if (made_) {
    made_->second.seconds = seconds;
    made_->second.memory = memory;
    const std::string doubt = write_note(result, made_->second);
    const Miss miss = has_new_note_ ? explain_miss(before_, now_) : Miss{"uncacheable", doubt};
    verdict.cache = "miss";
    verdict.miss_reason = miss.reason;
    verdict.miss_detail = miss.detail;
  } else if (fetched_) {
    if (!before_holds_) write_note(result, *fetched_);
    verdict.cache = "hit";
    verdict.seconds_saved = std::max(0.0, fetched_->seconds - seconds);
  } else {
    now_ = {.memory = memory, .seconds = seconds};
    has_new_note_ = true;
    if (!request_.source.empty()) {
      verdict.miss_reason = "uncacheable";
      verdict.miss_detail = request_.obstacle.empty() ? result.obstacle : request_.obstacle;
    }
  }
  return verdict;
}

void Compile::publish() {
  // Without a verdict its launcher has died, and nobody has checked what it made.
  const bool checked = concluded_.exchange(true);
  const std::lock_guard lock(mutex_);
  if (checked && made_ && room_.shelf.put(made_->first, made_->second)) {
    const std::lock_guard claim_lock(claim_mutex_);
    if (claim_ == made_->first) claim_.clear();
  }
  set_claim("");
  if (!checked || !has_new_note_) return;
  room_.shelf.put_note(recipe_, now_);
  for (const std::string& job : {room_.job_name, std::string()})
    room_.shelf.put_word(job + "\n" + place_name(), recipe_);
}

}  // namespace weft::cache
