#include "client/workflows/receipts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/results/folder.hpp"
#include "common/crypto.hpp"
#include "common/json.hpp"
#include "common/text.hpp"

namespace weft::client::workflows {
namespace {

constexpr const char* kReceiptExtension = ".receipt";
constexpr size_t kLongestReceipt = 4096;
constexpr int64_t kMostRowsOfAMatrix = 100'000;

// A fork may have written it.
Receipt read_receipt(const fs::path& file) try {
  if (!results::is_plain_file(file)) throw InputError("it is no plain file");
  const Json object = parse_json(read_file(file, kLongestReceipt), "it");
  if (object.at("version") != 1) throw InputError("it is of another version of weft");
  return {object.at("task"), object.at("row"),        std::clamp<int64_t>(object.at("rows"), 0, kMostRowsOfAMatrix),
          object.at("leg"),  object.at("unfinished"), object.at("time")};
} catch (const std::exception& error) {
  throw InputError(fmt::format("the receipt {} of a row is damaged, so run all jobs again: {}",
                               quote(file.filename().string()), display_text(error.what())));
}

}  // namespace

void write_receipt(const fs::path& folder, const Receipt& receipt) {
  const Json object{{"version", 1},         {"task", receipt.task}, {"row", receipt.row},
                    {"rows", receipt.rows}, {"leg", receipt.leg},   {"unfinished", receipt.unfinished},
                    {"time", receipt.time}};
  write_file(folder / (random_hex(8) + kReceiptExtension), dump_json(object));
}

std::vector<Receipt> read_receipts(const fs::path& folder) {
  std::vector<Receipt> receipts;
  for (fs::recursive_directory_iterator entry(folder); entry != fs::end(entry); ++entry) {
    if (entry.depth() == 1) entry.disable_recursion_pending();
    // A job's folder may have any name.
    if (entry->path().extension() == kReceiptExtension && !results::is_plain_folder(entry->path()))
      receipts.push_back(read_receipt(entry->path()));
  }
  std::ranges::sort(receipts, {}, &Receipt::time);
  return receipts;
}

int64_t jobs_to_expect(const std::vector<Receipt>& receipts) {
  std::map<std::string, std::set<std::string>> seen;
  std::map<std::string, int64_t> rows;
  for (const Receipt& receipt : receipts) {
    seen[receipt.task].insert(receipt.row);
    rows[receipt.task] = std::max({rows[receipt.task], receipt.rows, int64_t{std::ssize(seen[receipt.task])}});
  }
  int64_t jobs = 0;
  for (const auto& [task, count] : rows) jobs += count;
  return jobs;
}

}  // namespace weft::client::workflows
