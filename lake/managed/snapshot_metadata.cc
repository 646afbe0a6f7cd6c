#include "lake/managed/snapshot_metadata.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <random>
#include <set>

#include "functions/scalar/generation.h"

namespace freshet {
namespace {

constexpr size_t kMostSnapshots = 500;

using Entries = std::vector<iceberg::ManifestEntry>;

// Iceberg's figures are text.
std::string SummaryOf(const char* operation, Version version, const Entries& data,
                      const Entries& deletes) {
  std::map<std::string, int64_t> counts = {
      {"total-data-files", 0},       {"total-delete-files", 0},     {"total-records", 0},
      {"total-position-deletes", 0}, {"total-equality-deletes", 0}, {"total-files-size", 0}};
  for (const Entries* entries : {&data, &deletes}) {
    for (const iceberg::ManifestEntry& entry : *entries) {
      const auto count = [&](const char* state) {
        counts[Concat(state, entries == &data ? "-data-files" : "-delete-files")] += 1;
        counts[Concat(state, entries == &data ? "-records" : "-position-deletes")] +=
            entry.file.rows;
      };
      if (entry.status == iceberg::Status::kDeleted) {
        count(entries == &data ? "deleted" : "removed");
        continue;
      }
      if (entry.status == iceberg::Status::kAdded) count("added");
      count("total");
      counts["total-files-size"] += entry.file.bytes;
    }
  }
  Json summary = Json::Object({{"operation", operation}, {"freshet.version", Concat(version)}});
  for (const auto& [name, count] : counts) summary.Add({{name, Concat(count)}});
  return std::move(summary).ToText();
}

// Only those directly in its two folders, since another table may lie further down.
std::vector<std::string> FilesUnder(const Publication& publication, const Volume& volume) {
  std::vector<std::string> urls = volume.List(publication.location);
  std::erase_if(urls, [&](const std::string& url) {
    const std::string path = publication.PathOf(url);
    const std::string folder = path.substr(0, path.rfind('/'));
    return folder != "data" && folder != "metadata";
  });
  return urls;
}

// 0 for a file of another kind.
int64_t RevisionOf(const std::string& url) {
  const std::string name = url.substr(url.rfind('/') + 1);
  int64_t revision = 0;
  return name.ends_with(".metadata.json") &&
                 absl::SimpleAtoi(name.substr(0, name.find('-')), &revision)
             ? revision
             : 0;
}

}  // namespace

PublishedSnapshot NextSnapshot(const Publication& publication, Micros now) {
  std::random_device random;
  PublishedSnapshot snapshot{
      .id = std::uniform_int_distribution<int64_t>(1)(random), .sequence = 1, .time = now};
  if (publication.snapshots.empty()) return snapshot;
  snapshot.parent = publication.snapshots.back().id;
  snapshot.sequence = publication.snapshots.back().sequence + 1;
  snapshot.time = std::max(now, publication.updated_on);
  return snapshot;
}

void AddSnapshot(PublishedSnapshot snapshot, const char* operation,
                 const std::vector<iceberg::ContentFile>& removed, const Volume& volume,
                 Publication& publication) {
  Entries data;
  Entries deletes;
  const auto add = [&](const iceberg::ContentFile& file, bool is_removed) {
    const iceberg::Status status = is_removed                     ? iceberg::Status::kDeleted
                                   : file.snapshot == snapshot.id ? iceberg::Status::kAdded
                                                                  : iceberg::Status::kExisting;
    (file.content == iceberg::Content::kData ? data : deletes).push_back({status, file});
  };
  for (const auto& [number, file] : publication.files) {
    add(file.data, /*is_removed=*/false);
    for (const iceberg::ContentFile& each : file.deletes) add(each, /*is_removed=*/false);
  }
  for (const iceberg::ContentFile& file : removed) {
    add(file, /*is_removed=*/true);
    publication.snapshots.back().retired.push_back(publication.PathOf(file.url));
  }

  snapshot.schema_id = publication.schemas.rbegin()->first;
  iceberg::ManifestWriter writer(iceberg::SchemaJson(publication.schema(), snapshot.schema_id),
                                 snapshot.schema_id, snapshot.id, snapshot.sequence);
  const auto new_url = [&](const char* ending) {
    return Concat(publication.location, "/",
                  snapshot.retired.emplace_back(Concat("metadata/", snapshot.id, ending)));
  };
  for (const Entries* entries : {&data, &deletes}) {
    if (entries->empty()) continue;
    const std::string url = new_url(entries == &data ? "-data.avro" : "-deletes.avro");
    volume.Write(url, OnePiece(writer.AddManifest(url, *entries)));
  }
  snapshot.manifest_list = new_url("-list.avro");
  volume.Write(snapshot.manifest_list, OnePiece(writer.ListBytes()));
  snapshot.summary = SummaryOf(operation, publication.version, data, deletes);
  publication.snapshots.push_back(std::move(snapshot));
}

void WriteMetadata(const Volume& volume, Micros now, Publication& publication) {
  const std::string path =
      absl::StrFormat("metadata/%05d-%s.metadata.json", ++publication.revision, RandomUuid());
  publication.metadata_url = Concat(publication.location, "/", path);
  publication.updated_on =
      std::max({now, publication.updated_on, publication.snapshots.back().time});
  publication.snapshots.back().retired.push_back(path);
  volume.Write(publication.metadata_url, OnePiece(MetadataText(publication)));
}

std::optional<Micros> NextExpiry(const Publication& publication, Micros retention) {
  if (publication.snapshots.size() < 2) return std::nullopt;
  return publication.snapshots[1].time +
         (publication.snapshots.size() > kMostSnapshots ? 0 : retention);
}

std::vector<std::string> ExpireSnapshots(Micros now, Micros retention, Publication& publication) {
  std::vector<std::string> urls;
  while (NextExpiry(publication, retention).value_or(INT64_MAX) <= now) {
    for (const std::string& path : publication.snapshots.front().retired)
      urls.push_back(Concat(publication.location, "/", path));
    publication.snapshots.erase(publication.snapshots.begin());
    std::erase_if(publication.schemas, [&](const auto& each) {
      return each.first < publication.snapshots.front().schema_id;
    });
  }
  return urls;
}

bool RemoveOrphans(const Publication& publication, const Volume& volume) {
  std::set<std::string> named;
  for (const PublishedSnapshot& snapshot : publication.snapshots)
    named.insert(snapshot.retired.begin(), snapshot.retired.end());
  std::vector<std::string> needed;
  if (!publication.snapshots.empty())
    needed = {publication.metadata_url, publication.snapshots.back().manifest_list};
  for (const auto& [number, file] : publication.files) {
    needed.push_back(file.data.url);
    for (const iceberg::ContentFile& each : file.deletes) needed.push_back(each.url);
  }
  const std::vector<std::string> found = FilesUnder(publication, volume);
  for (const std::string& url : needed) {
    if (!std::ranges::binary_search(found, url)) return false;
    named.insert(publication.PathOf(url));
  }
  // An attempt that was cut off may have written the next one, and no later.
  const auto is_later = [&](const std::string& url) {
    return RevisionOf(url) > publication.revision + 1;
  };
  if (std::ranges::any_of(found, is_later)) return false;
  for (const std::string& url : found) {
    if (!named.contains(publication.PathOf(url))) volume.Remove(url);
  }
  volume.Tidy(publication.location);
  return true;
}

void RemoveAllFiles(const Publication& publication, const Volume& volume) {
  for (const std::string& url : FilesUnder(publication, volume)) volume.Remove(url);
  volume.Tidy(publication.location);
}

}  // namespace freshet
