#include "client/display/table.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/text.hpp"

namespace weft::client {
namespace {

constexpr size_t kColumnGap = 2;
constexpr size_t kShortestNote = 20;

size_t character_width(std::string_view character) {
  if (character.size() == 1) return 1;
  return utf8proc_charwidth(static_cast<utf8proc_int32_t>(first_character(character).code));
}

std::string_view leading_character(std::string_view text) {
  return text.substr(0, std::max<size_t>(1, utf8_length(text)));
}

// Names in a matrix differ at their ends, so that is kept too.
std::string fit_name(std::string_view text, size_t width) {
  if (text_width(text) <= width) return std::string(text);
  std::string_view end = text;
  while (text_width(end) > (width - std::min<size_t>(width, 3)) * 2 / 3)
    end.remove_prefix(leading_character(end).size());
  return fit_text(text, width - text_width(end)) + std::string(end);
}

}  // namespace

std::string paint(std::string_view text, Colour colour) {
  static constexpr std::array kCodes{0, 1, 2, 31, 32, 33, 36};
  if (colour == Colour::none || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(colour)), text);
}

size_t text_width(std::string_view text) {
  size_t width = 0;
  for (; !text.empty(); text.remove_prefix(leading_character(text).size()))
    width += character_width(leading_character(text));
  return width;
}

std::string fit_text(std::string_view text, size_t width) {
  if (text_width(text) <= width) return std::string(text);
  const std::string dots(std::min<size_t>(3, width), '.');
  size_t end = 0;
  for (size_t used = dots.size();;) {
    const std::string_view character = leading_character(text.substr(end));
    used += character_width(character);
    if (used > width) return std::string(text.substr(0, end)) + dots;
    end += character.size();
  }
}

Cell::Cell(std::string_view bytes, Colour tint) : text(display_text(bytes)), colour(tint) {
  std::ranges::replace(text, '\t', ' ');
}

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
  for (const auto& heading : headings) {
    right_.push_back(heading.starts_with('>'));
    rows_[0].emplace_back(heading.substr(right_.back() ? 1 : 0), Colour::dim);
  }
}

void Table::add(std::vector<Cell> row) {
  row.resize(right_.size(), "");
  rows_.push_back(std::move(row));
}

void Table::drop_if_narrow(const std::vector<std::string>& headings) {
  for (const auto& heading : headings) {
    droppable_.push_back(std::ranges::find(rows_[0], heading, &Cell::text) - rows_[0].begin());
  }
}

std::vector<size_t> Table::column_widths(size_t width) const {
  std::vector<size_t> widths(right_.size());
  for (size_t column = 0; column < widths.size(); ++column) {
    for (size_t row = 1; row < rows_.size(); ++row) {
      widths[column] = std::max(widths[column], text_width(rows_[row][column].text));
    }
    if (widths[column] > 0) widths[column] = std::max(widths[column], text_width(rows_[0][column].text));
  }
  if (width == 0) return widths;
  const auto excess = [&] {
    size_t total = 0;
    for (const size_t one : widths) total += one > 0 ? one + kColumnGap : 0;
    return total - std::min(total, width + kColumnGap);
  };
  // The last column gives way first, down to a width that still says something, and gets back what is left over.
  const size_t note = std::exchange(widths.back(), std::min(widths.back(), kShortestNote));
  for (const size_t column : droppable_) {
    if (excess() > 0) widths.at(column) = 0;
  }
  if (excess() == 0) {
    widths.back() = note;
    widths.back() -= excess();
  }
  while (excess() > 0) --*std::ranges::max_element(widths);
  return widths;
}

std::vector<std::string> Table::lines(bool colour, size_t width) const {
  const auto widths = column_widths(width);
  std::vector<std::string> lines;
  for (const auto& row : rows_) {
    std::string& line = lines.emplace_back();
    for (size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string& whole = row[column].text;
      const bool is_note = column + 1 == row.size();
      const std::string text = is_note ? fit_text(whole, widths[column]) : fit_name(whole, widths[column]);
      const size_t spare = widths[column] - text_width(text);
      if (right_[column]) line.append(spare, ' ');
      line += paint(text, colour ? row[column].colour : Colour::none);
      if (!right_[column]) line.append(spare, ' ');
      line.append(kColumnGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

std::string Table::text(bool colour, size_t width) const {
  return empty() ? "" : join(lines(colour, width), "\n") + "\n";
}

}  // namespace weft::client
