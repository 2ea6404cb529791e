#include "client/reuse/sightings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/api/checkout.hpp"
#include "common/text.hpp"

namespace weft::client::reuse {
namespace {

constexpr const char* kImagePart = "the image";

std::vector<std::string> globs_of(const Work& work) { return work.reuse.at("paths").get<std::vector<std::string>>(); }

std::string pinned_digest(const std::string& image) {
  const size_t at = image.find("sha256:");
  return at == std::string::npos ? "" : image.substr(at);
}

// A tag may have moved in its registry, which only a pull would show.
std::string digest_without_pull(const std::string& image) try {
  if (std::string pinned = pinned_digest(image); !pinned.empty()) return pinned;
  const auto found = container::Engine::find().inspect(image);
  return found && found->is_local ? found->digest() : "";
} catch (const InputError&) {
  return "";
}

NamedFiles submitted_files(const std::vector<std::string>& globs, const fs::path& folder, const Source& source) {
  if (globs.empty()) return {};
  if (!source.directory.empty()) return files_in_folder(source.directory, globs);
  if (source.commit.empty()) return {.problem = "its jobs start in an empty folder, so `paths` names nothing"};
  return files_in_commit(source.repository.starts_with('/') ? fs::path(source.repository) : folder, source.commit,
                         globs);
}

Seen submitter_sees(const Work& work, const fs::path& folder, const Source& source) {
  Seen seen = as_seen(submitted_files(globs_of(work), folder, source), globs_of(work));
  const std::string& image = work.container.image;
  if (image.empty()) return seen;
  seen.parts[kImagePart] = digest_without_pull(image);
  if (seen.parts[kImagePart].empty())
    seen.problem = fmt::format("the image {} may have changed; pin it, as in NAME@sha256:DIGEST", quote(image));
  return seen;
}

}  // namespace

bool may_reuse(const matrix::Submission& submission) { return submission.spec.find("reuse") != std::string::npos; }

matrix::Submission with_sightings(matrix::Submission submission, const fs::path& folder, const Source& source) {
  if (!may_reuse(submission)) return submission;
  for (const matrix::PlannedJob& job : matrix::make_plan(submission, {}).jobs) {
    const std::string subject = what_to_see(*job.work);
    if (!subject.empty() && !submission.seen.contains(subject))
      submission.seen[subject] = seen_to_json(submitter_sees(*job.work, folder, source));
  }
  return submission;
}

JobSighting::JobSighting(const Work& work, const fs::path& source, bool by_commit,
                         const std::optional<container::Image>& image)
    : globs_(globs_of(work)), image_(pinned_digest(work.container.image)) {
  if (image && image_.empty()) image_ = image->digest();
  if (globs_.empty()) return;
  if (!by_commit) {
    folder_ = source;
    files_ = files_in_folder(source, globs_);
    return;
  }
  const auto revision = read_revision(source);
  const bool is_the_commit = revision && revision->changes.empty();
  files_ = is_the_commit ? files_in_commit(source, revision->commit, globs_) : NamedFiles{.problem = "local changes"};
}

Json JobSighting::confirmed() const {
  if (!files_.problem.empty()) return {};
  // What the job added is its own, but what was edited may have been read either way.
  if (!folder_.empty() && !std::ranges::includes(files_in_folder(folder_, globs_).digests, files_.digests)) return {};
  Seen seen = as_seen(files_, globs_);
  if (!image_.empty()) seen.parts[kImagePart] = image_;
  return seen_to_json(seen);
}

}  // namespace weft::client::reuse
