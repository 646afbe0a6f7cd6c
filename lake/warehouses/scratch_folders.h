// Where scratch tables lie, and when they are deleted.
//
//   VOLUME/freshet_work/scratch_SERVER/NAME/...
//
// 1. SERVER stands for the data folder, so a restored backup and its original leave each other's
//    tables alone.
// 2. A table is needed while something holds it, and while a dynamic table's state names it.
// 3. A sweep lists the files, so it also finds what a crash left, and what an engine went on to
//    write after that.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "lake/volumes/volume.h"
#include "pipeline/runtime/background.h"

namespace freshet {

// Safe to call from any thread.
class ScratchFolders {
 public:
  // A table's name, which is that of its folder. It must not outlive the ScratchFolders.
  using Hold = std::shared_ptr<const std::string>;

  // `identity` is that of the data folder.
  ScratchFolders(Background& background, const std::string& identity);

  Hold HoldNew(ObjectId volume);
  std::string LocationOf(const std::string& name, const Volume& volume) const;

  // For start-up: sweeps each volume that has ever had a table.
  void ArmFirstSweeps();

 private:
  std::string FolderIn(const Volume& volume) const;
  void ArmSweep(ObjectId volume, Micros delay);
  // Returns whether a later sweep may find something.
  bool Sweep(ObjectId volume_id);

  Background& background_;
  const std::string folder_name_;
  std::mutex mutex_;
  std::set<std::string> held_;
};

}  // namespace freshet
