#include "lake/managed/publishing_jobs.h"

#include <algorithm>
#include <utility>

#include "types/log.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr Micros kPublishingPause = 10 * kSecond;
constexpr Micros kLongestPublishingPause = 10 * kMinute;

}  // namespace

PublishingJobs::PublishingJobs(Background& background, Publisher& publisher)
    : background_(background),
      publisher_(publisher),
      feed_(background.AddCommitFeed([this](const std::set<ObjectId>& tables) {
        for (const ObjectId table : tables) Arm(table, background_.Now());
      })) {}

std::optional<Publication> PublishingJobs::Publish(ObjectId table,
                                                   const Publisher::CheckCanceled& check_canceled) {
  std::optional<Publication> publication;
  try {
    publication = publisher_.Publish(table, check_canceled);
  } catch (...) {
    NoteFailure(table, CurrentError());
    throw;
  }
  {
    const std::lock_guard lock(mutex_);
    paces_[table] = {std::min(paces_[table].earliest, background_.Now() + kPublishingPause)};
    if (!publication) paces_.erase(table);
  }
  if (!publication) return publication;
  // It may have taken the place of another.
  if (publication->snapshots.back().sequence == 1) ArmSweep();
  if (const auto expiry =
          Publisher::NextExpiryOf(*publication, *background_.engine().catalogs().Latest()))
    Arm(table, *expiry);
  return publication;
}

void PublishingJobs::NoteFailure(ObjectId table, const SqlError& error) {
  if (error.state() != SqlState::kCanceled && !background_.is_stopping()) {
    const std::lock_guard lock(mutex_);
    Pace& pace = paces_[table];
    pace.pause = std::clamp(2 * pace.pause, kPublishingPause, kLongestPublishingPause);
    pace.earliest = background_.Now() + pace.pause;
    if (std::exchange(pace.fault, error.message()) != error.message()) {
      LogWarning("could not publish an Iceberg table: " + error.message());
    }
  }
  Arm(table, background_.Now());
}

void PublishingJobs::Arm(ObjectId table, Micros due) {
  {
    const std::lock_guard lock(mutex_);
    due = std::max(due, paces_[table].earliest);
  }
  background_.scheduler().Arm({JobName::Kind::kPublish, table}, due, [this, table](Micros /*due*/) {
    {
      const std::lock_guard lock(mutex_);
      paces_[table].earliest = background_.Now() + kPublishingPause;
    }
    try {
      Publish(table, [] {});
    } catch (const std::exception&) {  // It is kept as the table's fault.
    }
  });
}

void PublishingJobs::OnCatalogChange() {
  background_.scheduler().Arm(
      {JobName::Kind::kSurveyPublications}, background_.Now(), [this](Micros /*due*/) {
        if (!std::exchange(has_surveyed_, true) && publisher_.Sweep()) ArmSweep();
        changes_.Follow(*background_.engine().catalogs().Latest(),
                        [&](const CatalogFollower::News& news) {
                          for (const ObjectChange& change : news.changes) {
                            if (!IsManagedIceberg(change.either())) continue;
                            const ObjectId id = change.either().id;
                            feed_.Watch(id, change.after ? std::set{id} : std::set<ObjectId>());
                            Arm(id, background_.Now());
                            if (!change.after) ArmSweep();
                          }
                        });
      });
}

void PublishingJobs::ArmSweep() {
  background_.scheduler().Arm({JobName::Kind::kSweepPublications}, background_.Now() + kHour,
                              [this](Micros /*due*/) {
                                if (publisher_.Sweep()) ArmSweep();
                              });
}

std::optional<std::string> PublishingJobs::FaultOf(ObjectId table) const {
  const std::lock_guard lock(mutex_);
  return paces_.contains(table) ? paces_.at(table).fault : std::nullopt;
}

}  // namespace freshet
