// The folder of --out, which holds one whole result. No file in it is replaced or deleted unless linebench
// wrote it, nobody has edited it since, and it is no input of this run.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace lb {

// Make it before the long work. It keeps other runs out of the folder while it lives.
class OutFolder {
 public:
  // Fills an empty directory.
  using Writer = std::function<void(const std::string& dir)>;

  // Makes the folder, for a report and the files `names`. Throws BadInput if it cannot be written, another
  // run is writing there, or one of those files is in the way.
  OutFolder(std::filesystem::path dir, std::vector<std::string> names, std::vector<std::string> inputs);
  OutFolder(const OutFolder&) = delete;
  OutFolder& operator=(const OutFolder&) = delete;
  ~OutFolder();

  const std::filesystem::path& Path() const { return dir_; }
  bool HoldsResult() const;
  // The names that new charts must not take, since the user's own files have them.
  std::set<std::string> UsersCharts() const;

  // The files move here only if `write` succeeds.
  void Add(const Writer& write) const { Write(write, {}); }
  // The same, and what is left of the earlier files and charts goes.
  void Replace(const Writer& write) const;

 private:
  // The checksums that each file had when it was written, by the file's name.
  using Checksums = std::multimap<std::string, std::string>;

  Checksums ReadList() const;
  // Why the file must stay as it is. Empty if it may go, or is not there.
  std::string ReasonToKeep(const std::filesystem::path& file, const Checksums& list) const;
  void Write(const Writer& write, std::vector<std::filesystem::path> earlier) const;

  std::filesystem::path dir_;
  std::vector<std::string> names_;
  std::vector<std::string> inputs_;
  int lock_ = -1;
};

}  // namespace lb
