#pragma once

#include <string>
#include <vector>

#include "common/files.hpp"

namespace weft::client::workflows {

/// What a row leaves beside its results, for its next leg and for the gate.
struct Receipt {
  std::string task;
  std::string row;   ///< as Step::row_key
  int64_t rows = 0;  ///< in its matrix; 0 where the provider does not say
  int64_t leg = 0;   ///< 0 where the workflow has no legs
  bool unfinished = false;
  int64_t time = 0;  ///< in milliseconds
};

void write_receipt(const fs::path& folder, const Receipt& receipt);

/// Those in the folder and in its folders, oldest first. Throws InputError for one that is damaged.
std::vector<Receipt> read_receipts(const fs::path& folder);

/// How many jobs the matrices of those rows have.
int64_t jobs_to_expect(const std::vector<Receipt>& receipts);

}  // namespace weft::client::workflows
