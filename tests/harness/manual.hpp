#pragma once

#include "harness/program.hpp"

namespace scanbound::testing {

/// What a page of the manual has between its fences of one language.
inline std::vector<std::string> code_blocks(const char* page, const std::string& language) {
  const auto text = read_file(source(page));
  const auto fence = "```" + language + "\n";
  std::vector<std::string> blocks;
  for (auto at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
    at += fence.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

}  // namespace scanbound::testing
