#pragma once

#include <cstdint>

namespace scanbound {

/// The most buffers that an index-only scan visits for one entry, outside the index. That is the entry's heap page, and
/// in a large table also a turn to another page of the visibility map, which has two bits for each heap page.
constexpr std::int64_t buffers_for_an_entry(std::int64_t table_pages, std::int64_t block_size) {
  constexpr std::int64_t page_header = 24;
  return table_pages > 4 * (block_size - page_header) ? 2 : 1;
}

}  // namespace scanbound
