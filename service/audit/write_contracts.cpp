#include <fmt/format.h>

#include <boost/crc.hpp>
#include <fstream>

#include "audit/render.hpp"
#include "audit/wording.hpp"
#include "contract/load.hpp"
#include "contract/text_file.hpp"
#include "report/finding_text.hpp"
#include "sql/quote.hpp"

namespace scanbound::audit {
namespace {

// A name is the user's text, and must not lead out of the folder.
std::string file_name_for(std::string name) {
  const auto plain = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-'; };
  if (std::ranges::all_of(name, plain)) return name;
  boost::crc_32_type digest;
  digest.process_bytes(name.data(), name.size());
  std::ranges::replace_if(name, std::not_fn(plain), '_');
  return fmt::format("{}_{:08x}", name, digest.checksum());
}

}  // namespace

void write_migration(const Audit& audit, const std::filesystem::path& file) {
  std::ofstream out(file);
  out << (audit.indexes.empty() ? "-- No index is advised.\n"
                                : "-- Run this outside a transaction, as CONCURRENTLY requires.\n");
  for (const auto& index : audit.indexes)
    out << "\n-- " << printable(index_text(index, true)) << '\n' << index.migration;
  if (!(out << std::flush)) throw FileError(file, 0, "cannot write it: " + std::generic_category().message(errno));
}

std::optional<std::string> contract_text(const Audit& audit, const Entry& entry) {
  if (!entry.draft || !entry.may_be_written) return std::nullopt;
  const auto& of_all = audit.contracts[entry.contract];
  return draft::any_draft_text({.name = entry.contract_name, .role = of_all.role, .settings = of_all.settings},
                               {*entry.draft});
}

Written write_contracts(const Audit& audit, const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw FileError(folder, 0, "cannot make the folder: " + error.message());
  // A statement is known if any file has it, under whatever name.
  std::set<std::string> known;
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() != ".yaml") continue;
    try {
      const auto contract = load_contract(file);
      names.insert(contract.name);
      for (const auto& selector : contract.selectors) known.insert(sql::words_in(selector.statement));
    } catch (const FileError&) {
      // It is somebody's work in progress, or no contract, and stays as it is.
    }
  }
  Written written;
  for (const auto& entry : audit.entries) {
    const auto text = contract_text(audit, entry);
    if (!text) continue;
    const auto file = folder / (file_name_for(entry.contract_name) + ".yaml");
    if (known.contains(sql::words_in(entry.draft->selector.statement)) || names.contains(entry.contract_name) ||
        exists(symlink_status(file))) {
      ++written.kept;
      continue;
    }
    std::ofstream out(file, std::ios::noreplace);
    if (!(out << *text << std::flush))
      throw FileError(file, 0, "cannot write it: " + std::generic_category().message(errno));
    ++written.added;
  }
  return written;
}

}  // namespace scanbound::audit
