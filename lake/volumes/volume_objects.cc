#include "lake/volumes/volume_objects.h"

#include "functions/scalar/generation.h"
#include "functions/vectorize.h"
#include "lake/volumes/volume.h"
#include "loading/formats/named_formats.h"
#include "loading/options.h"
#include "session/object_guards.h"
#include "session/objects.h"
#include "session/statement_run.h"
#include "statements/listings/show.h"
#include "types/json_text.h"

namespace freshet {
namespace {

bool SetVolumeOption(const ast::Option& option, Object& volume, StatementRun& /*run*/) {
  if (option.name != "storage_locations" && option.name != "allow_writes") return false;
  if (option.name == "allow_writes") option.AsBoolean();
  KeepOption(option, volume);
  return true;
}

void CheckStoredVolume(Object& volume, const Object* before, CatalogEdit& edit,
                       StatementRun& run) try {
  const StorageLocation location = StorageLocationOf(volume);
  const auto written = [](const Object& each) {
    return each.As<OptionDetails>().sql.at("storage_locations");
  };
  if (before != nullptr && written(*before) == written(volume)) return;
  RequireUrlAccess(location.url, location.access, StageContext::Of(run));
  // A role is not assumed: the server's own keys stand in for it.
  if (ast::FindOption(location.access, "storage_aws_role_arn") != nullptr) {
    run.resolver().RequireOnAccount(privilege::kServerAccess);
  }
  const Volume opened(volume, run.engine(), [] {});
  if (before != nullptr && StorageLocationOf(*before).url != location.url) {
    RefuseIfInUse(volume, edit.catalog(), run.resolver());
  }
} catch (SqlError& error) {
  error.WithoutPosition();
  throw;
}

const char* AllowsWritesText(const Object& volume) {
  return FlagIn(KeptOptions(volume), "allow_writes", /*by_default=*/true) ? "true" : "false";
}

std::vector<Row> ShowVolume(const Object& volume, StatementRun& run) {
  return {{Value::String(volume.name), Value::String(AllowsWritesText(volume)),
           StringOrNull(volume.comment), OwnerValue(volume, run),
           Value::Instant(volume.created_on)}};
}

std::vector<Row> DescribeVolume(const Object& volume, StatementRun& /*run*/) {
  std::vector<Row> rows = {
      PropertyRow({"ALLOW_WRITES", "Boolean", AllowsWritesText(volume), "true"})};
  for (const ast::Option& option : StorageLocationOf(volume).access) {
    if (option.value.kind != ast::OptionValue::Kind::kOptions) {
      const std::string name = option.name == "endpoint" ? "storage_endpoint" : option.name;
      rows.push_back(PropertyRow({ToUpper(name), "String", option.value.text}));
    }
  }
  rows.push_back(PropertyRow({"COMMENT", "String", volume.comment.value_or("")}));
  return rows;
}

// Lists the volume and, if it allows writes, writes, reads and removes a file. A failure is an
// error.
std::string VerifyVolume(Text name, StatementRun& run) {
  const ObjectPtr object = GetNamed(ObjectKind::kExternalVolume, name, run, privilege::kUsage);
  const Volume volume(*object, run.engine(), [&] { run.context().CheckCanceled(); });
  const std::string probe = Concat(volume.url(), "verify-", RandomUuid());
  const bool writes = FlagIn(KeptOptions(*object), "allow_writes", /*by_default=*/true);
  volume.Has(probe);
  if (writes) {
    volume.Write(probe, OnePiece(probe));
    volume.ReadAll(probe);
    volume.Remove(probe);
  }
  const char* result = writes ? "PASSED" : "SKIPPED";
  return Json::Object({{"success", true},
                       {"listResult", "PASSED"},
                       {"writeResult", result},
                       {"readResult", result},
                       {"deleteResult", result}})
      .ToText();
}

}  // namespace

void RefuseIfInUse(const Object& object, const Catalog& catalog, const Resolver& resolver) {
  for (const ObjectKind kind : {ObjectKind::kTable, ObjectKind::kDynamicTable}) {
    for (const ObjectPtr& table : catalog.All(kind)) {
      const std::optional<IcebergOptions>& options = table->iceberg;
      if (!options || (options->volume != object.id && options->catalog_integration != object.id))
        continue;
      const std::string user =
          resolver.Sees(*table) ? "table " + catalog.QualifiedName(*table) : "a table";
      throw SqlError(kDependentObjects, Concat(object.Label(), " is in use by ", user))
          .Hint("Drop its Iceberg tables first.");
    }
  }
}

void RegisterVolumes(Engine& engine) {
  KindHooks& hooks = engine.handlers().Kind(ObjectKind::kExternalVolume);
  hooks.set_option = SetVolumeOption;
  hooks.unset_option = ForgetOption;
  hooks.on_store = CheckStoredVolume;
  hooks.after_drop = [](const Object& volume, CatalogEdit& edit, StatementRun& run) {
    RefuseIfInUse(volume, edit.catalog(), run.resolver());
  };
  hooks.on_clone = [](const Object&, Object&, const Cloning&) { return false; };
  hooks.show = {{{"name", Type::Name()},
                 {"allow_writes", TypeId::kText},
                 {"comment", TypeId::kText},
                 {"owner", Type::Name()},
                 {"created_on", TypeId::kTimestampLtz}},
                ShowVolume};
  hooks.describe = {PropertyFields(), DescribeVolume};
  engine.functions().Add({
      .name = "system$verify_external_volume",
      .volatility = Volatility::kVolatile,
      .kernel = Vectorize([](KernelScope& scope, Text name) {
        return VerifyVolume(name, StatementRun::Of(scope.call().context));
      }),
  });
}

}  // namespace freshet
