#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "matrix/dialects/source.hpp"

namespace weft::dialects {

constexpr size_t kMaxRows = 100'000;

/// One expansion in progress: its input, and the rows and warnings so far.
class Reading {
 public:
  Reading(const Source& given, const Files& supplied) : source(given), files(supplied) {}

  /// Throws InputError where the file was not supplied.
  const std::string& bytes(const std::string& path) const;
  /// Says each thing once, and stops at a number that a person would still read.
  void warn(const Place& place, const std::string& message);
  /// Throws InputError once the rows are too many or too large.
  void add(Record record);
  /// Counts memory that a small file can multiply, and throws InputError past the limit.
  void charge(size_t size, const Place& place);

  const Source& source;
  const Files& files;
  Expansion result;
  bool with_steps = false;  ///< a pipeline's steps are expanded too, which no matrix needs

 private:
  size_t charged_ = 0;
};

void read_github(Reading& reading);
void read_azure(Reading& reading);
void read_conda(Reading& reading);
void read_rattler(Reading& reading);
void read_feedstock(Reading& reading);
void read_list(Reading& reading);
void read_cccl(Reading& reading);

/// Throws InputError where no file makes it plain.
Dialect guess_dialect(const Reading& reading);
/// Applies the source's `where`, `newest`, `first` and `keys`.
void filter_records(Reading& reading);
/// The names that those filters read; empty, for all names, unless the source has `keys`.
std::vector<std::string> needed_names(const Source& source);

/// Roughly the memory that a copy takes.
size_t size_of(const Json& value);
/// Every scalar as the text that was typed.
Json as_typed(const Yaml& node);
/// Appends without Json's linear search for the key, which the caller knows to be new.
void append_member(Json& object, std::string key, Json value);

std::string_view file_name(std::string_view path);
/// `relative`, seen from the folder that holds `path`.
std::string beside(std::string_view path, std::string_view relative);
bool has(const std::vector<std::string>& texts, std::string_view text);

/// Steps `position` through a product, last place fastest. False once it has wrapped around.
bool next_position(std::vector<size_t>& position, const std::vector<size_t>& sizes);
/// As a double, since it may be far past any integer.
double product_of(const std::vector<size_t>& sizes);

}  // namespace weft::dialects
