#pragma once

// The manifests and the metadata file of a publication, and the end of its files' lives.

#include <optional>
#include <string>
#include <vector>

#include "lake/managed/publication.h"
#include "lake/volumes/volume.h"

namespace freshet {

// With its id, its parent, its sequence number and its time.
PublishedSnapshot NextSnapshot(const Publication& publication, Micros now);

// Writes manifests of the publication's files and of the removed ones, and their list, and adds the
// snapshot to the publication.
void AddSnapshot(PublishedSnapshot snapshot, const char* operation,
                 const std::vector<iceberg::ContentFile>& removed, const Volume& volume,
                 Publication& publication);

// Writes a new metadata file. Requires: a snapshot.
void WriteMetadata(const Volume& volume, Micros now, Publication& publication);

// A snapshot expires once it has been out of date for `retention`, or once 500 are later.
// Nothing if only the current one is left.
std::optional<Micros> NextExpiry(const Publication& publication, Micros retention);
// Drops those that are due, and gives the URLs of the files that only they have named.
std::vector<std::string> ExpireSnapshots(Micros now, Micros retention, Publication& publication);

// Removes the files under its location that it does not name. It returns false, and removes
// nothing, if the files there show that it is out of date or lost, as after the disk was rolled
// back.
bool RemoveOrphans(const Publication& publication, const Volume& volume);
void RemoveAllFiles(const Publication& publication, const Volume& volume);

}  // namespace freshet
