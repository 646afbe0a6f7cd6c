#include "lake/foreign/snapshot_listing.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "lake/foreign/file_bounds.h"
#include "lake/foreign/row_identity.h"
#include "lake/iceberg/json_fields.h"
#include "loading/files/compression.h"
#include "storage/bytes.h"

namespace freshet {
namespace {

constexpr size_t kMostListedFiles = 1'000'000;

std::string PartitionKey(int64_t spec_id, const iceberg::PartitionSpec& spec,
                         const avro::Datum::Items& values) {
  const auto is_void = [](const iceberg::PartitionField& field) {
    return field.transform == "void";
  };
  if (std::ranges::all_of(spec, is_void)) return "";
  ByteWriter key;
  key.Integer(spec_id);
  for (const avro::Datum& datum : values) {
    key.Flag(datum.is_null());
    if (const auto* flag = std::get_if<bool>(&datum.value)) key.Flag(*flag);
    if (const auto* number = std::get_if<int64_t>(&datum.value)) key.Integer(*number);
    if (const auto* real = std::get_if<double>(&datum.value)) key.SqlValue(Value::Float(*real));
    if (const auto* bytes = std::get_if<std::string>(&datum.value)) key.String(*bytes);
  }
  return key.Take();
}

class SnapshotLister {
 public:
  SnapshotLister(const iceberg::Metadata& metadata, const FileListPtr& before, ListHead& head,
                 const Volume& volume, const EvalContext& context)
      : metadata_(metadata), before_(before), head_(head), volume_(volume), context_(context) {}

  FilesByManifest List(const iceberg::Snapshot& snapshot, bool is_followed) {
    FilesByManifest listed;
    std::vector<ListedFile*> relisted;
    size_t count = 0;
    for (const iceberg::Manifest& manifest : ManifestsOf(snapshot)) {
      if (listed.contains(manifest.url))
        throw avro::Damaged(Concat("a snapshot lists ", Quoted(manifest.url), " twice"));
      const auto known = before_->manifests().find(manifest.url);
      const bool is_new = known == before_->manifests().end();
      std::vector<ListedFile>& files = listed[manifest.url] =
          is_new ? FilesOf(manifest) : known->second;
      for (ListedFile& file : files) {
        if (is_new && file.content == iceberg::Content::kData) relisted.push_back(&file);
      }
      if ((count += files.size()) > kMostListedFiles) {
        throw SqlError(SqlState::kLimitExceeded,
                       Concat("an Iceberg table may have at most ", kMostListedFiles, " files"));
      }
    }
    GiveRowIds(listed, relisted, is_followed);
    return listed;
  }

  // Walks up from the snapshot to one that the list before descends from. Nothing if one on the way
  // has expired.
  std::optional<std::vector<ListedFile>> AppendedThrough(std::optional<int64_t> id) {
    std::set<int64_t> seen;
    for (auto old = before_->head().snapshot;
         old && seen.insert(*old).second && metadata_.snapshots.contains(*old);) {
      old = metadata_.snapshots.at(*old).parent;
    }
    std::vector<ListedFile> appended;
    for (; id && seen.insert(*id).second; id = metadata_.snapshots.at(*id).parent) {
      if (!metadata_.snapshots.contains(*id)) return std::nullopt;
      const iceberg::Snapshot& snapshot = metadata_.snapshots.at(*id);
      if (snapshot.operation != "append") continue;
      for (const iceberg::Manifest& manifest : ManifestsOf(snapshot)) {
        if (manifest.snapshot == *id || manifest.snapshot == 0)
          std::ranges::move(FilesOf(manifest, id), std::back_inserter(appended));
      }
    }
    for (ListedFile& file : appended) GiveNewIds(file);
    return appended;
  }

 private:
  std::vector<iceberg::Manifest> ManifestsOf(const iceberg::Snapshot& snapshot) const {
    return BlamingFile(snapshot.manifest_list, [&] {
      std::vector<iceberg::Manifest> manifests =
          iceberg::ReadManifestList(volume_.ReadAll(snapshot.manifest_list));
      if (manifests.empty() && snapshot.claims_files)
        throw avro::Damaged("it is empty, and its snapshot has files");
      return manifests;
    });
  }

  // All of them, or the data that one snapshot has added.
  std::vector<ListedFile> FilesOf(const iceberg::Manifest& manifest,
                                  std::optional<int64_t> added_by = std::nullopt) const {
    return BlamingFile(manifest.url, [&] {
      if (!metadata_.specs.contains(manifest.spec_id))
        throw avro::Damaged("the table does not have its partition spec");
      const std::string bytes = volume_.ReadAll(manifest.url);
      std::vector<ListedFile> files;
      Generator<iceberg::ManifestEntry> entries = iceberg::ReadManifest(bytes, manifest);
      while (const std::optional<iceberg::ManifestEntry> entry = entries.Next()) {
        context_.CheckCanceled();
        const bool is_added =
            entry->file.snapshot == added_by && entry->file.content == iceberg::Content::kData;
        if (!added_by || is_added) files.push_back(FileOf(*entry, manifest.spec_id));
        if (files.size() > kMostListedFiles) break;
      }
      return files;
    });
  }

  ListedFile FileOf(const iceberg::ManifestEntry& entry, int64_t spec_id) const {
    const iceberg::PartitionSpec& spec = metadata_.specs.at(spec_id);
    if (entry.partition.size() != spec.size())
      throw avro::Damaged("a file's partition does not match its spec");
    const iceberg::ContentFile& found = entry.file;
    volume_.CheckInside(found.url);
    ListedFile file{found.content, found.url,      found.rows,
                    found.bytes,   found.sequence, PartitionKey(spec_id, spec, entry.partition)};
    if (found.content == iceberg::Content::kData) {
      file.constants = ConstantsOf(entry, spec, metadata_.schema);
      file.bounds = BoundsOf(entry, spec, metadata_.schema);
    } else if (found.content == iceberg::Content::kEqualityDeletes) {
      if (entry.equality_ids.empty())
        throw avro::Damaged("a file of equality deletes names no column");
      for (const int32_t id : entry.equality_ids) file.equality_fields.push_back(EqualityField(id));
    } else if (const auto urls = found.metrics.find(iceberg::kDeletedUrlId);
               urls != found.metrics.end() && urls->second.lower == urls->second.upper) {
      file.only_url = urls->second.lower.value_or("");
    }
    return file;
  }

  // It may have been dropped since.
  const iceberg::Field& EqualityField(int32_t id) const {
    for (auto schema = metadata_.all_schemas.rbegin(); schema != metadata_.all_schemas.rend();
         ++schema) {
      const iceberg::Field* field = iceberg::FindField(*schema, id);
      if (field != nullptr && !field->is_nested()) return *field;
    }
    throw Unsupported("an equality delete by a nested or unknown field");
  }

  void GiveNewIds(ListedFile& file) {
    file.row_ids = {{0, head_.next_row_id}};
    if (__builtin_add_overflow(head_.next_row_id, file.rows + 1, &head_.next_row_id)) {
      throw avro::Damaged("the table's manifests claim too many rows");
    }
  }

  // A file in a new manifest may only have moved there from one that is gone.
  void GiveRowIds(const FilesByManifest& listed, const std::vector<ListedFile*>& relisted,
                  bool is_followed) {
    const auto key_of = [](const ListedFile& file) {
      return std::tuple(Text(file.url), file.rows, file.bytes);
    };
    std::multimap<std::tuple<Text, int64_t, int64_t>, const ListedFile*> left;
    for (const auto& [url, files] : before_->manifests()) {
      for (size_t i = 0; !listed.contains(url) && i < files.size(); ++i) {
        if (files[i].content == iceberg::Content::kData) left.emplace(key_of(files[i]), &files[i]);
      }
    }
    std::vector<ListedFile*> added;
    for (ListedFile* file : relisted) {
      if (const auto moved = left.extract(key_of(*file))) {
        file->row_ids = moved.mapped()->row_ids;
      } else {
        GiveNewIds(*added.emplace_back(file));
      }
    }
    ListedFiles removed;
    for (const auto& [key, file] : left) removed.push_back(file);
    if (is_followed) CarryRowIds(before_, removed, head_, added, volume_, context_);
  }

  const iceberg::Metadata& metadata_;
  const FileListPtr& before_;
  ListHead& head_;
  const Volume& volume_;
  const EvalContext& context_;
};

}  // namespace

std::string ReadMetadataText(const std::string& url, const Volume& volume) {
  std::optional<std::string> text = BlamingFile(url, [&] {
    return Joined(Decompress(OnePiece(volume.ReadAll(url)), Compression::kAuto),
                  kMostMetadataBytes);
  });
  if (text) return *std::move(text);
  throw SqlError(SqlState::kLimitExceeded, Quoted(url) + " unpacks to over 256 MiB");
}

MetadataFile ReadMetadataFile(const std::string& url, const Volume& volume) {
  const std::string text = ReadMetadataText(url, volume);
  return {url, BlamingFile(url, [&] {
            return iceberg::ParseMetadata(iceberg::JsonDocument(text).root());
          })};
}

SnapshotListing ListSnapshot(const MetadataFile& file, const FileListPtr& before, ListHead head,
                             bool is_followed, const Volume& volume, const EvalContext& context) {
  const iceberg::Metadata& metadata = file.metadata;
  head.uuid = metadata.uuid;
  head.metadata_url = file.url;
  head.snapshot = metadata.current_snapshot;
  for (const auto& [id, snapshot] : metadata.snapshots) head.unexpired_snapshots.push_back(id);
  head.schema = metadata.schema;
  head.name_mapping = metadata.name_mapping;
  head.first_traceable = before->head().first_traceable;
  head.next_row_id = before->head().next_row_id;
  SnapshotLister lister(metadata, before, head, volume, context);
  FilesByManifest files;
  if (head.snapshot) files = lister.List(metadata.snapshots.at(*head.snapshot), is_followed);
  std::optional<std::vector<ListedFile>> appended(std::in_place);
  if (before->head().serial != 0) appended = lister.AppendedThrough(head.snapshot);
  if (!appended) head.first_traceable = head.serial;
  return {std::make_shared<const FileList>(std::move(head), std::move(files)),
          appended.value_or(std::vector<ListedFile>())};
}

}  // namespace freshet
