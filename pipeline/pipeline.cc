#include "pipeline/pipeline.h"

#include "pipeline/data_quality/measurer.h"
#include "pipeline/data_quality/metric_use.h"
#include "pipeline/dynamic_tables/inspection.h"
#include "pipeline/dynamic_tables/monitor.h"
#include "pipeline/dynamic_tables/statements.h"
#include "pipeline/dynamic_tables/ticker.h"
#include "pipeline/monitoring/monitoring.h"
#include "pipeline/monitoring/survey.h"
#include "pipeline/notifications/integrations.h"
#include "pipeline/notifications/outbox.h"
#include "pipeline/pipes/ingestion.h"
#include "pipeline/pipes/statements.h"
#include "pipeline/runtime/manual_clock.h"
#include "pipeline/sources/sources.h"
#include "pipeline/streams/streams.h"
#include "pipeline/streams/waiting.h"
#include "pipeline/tasks/dispatcher.h"
#include "pipeline/tasks/statements.h"
#include "pipeline/time_travel/sweeper.h"
#include "pipeline/time_travel/time_travel.h"

namespace freshet {

struct Pipeline::Parts {
  Parts(Engine& engine, const PipelineOptions& options)
      : background(engine),
        waiters(background),
        outbox(background, options.delivery),
        dispatcher(background, outbox),
        refresher(background),
        ticker(background, refresher),
        monitor(background, refresher),
        ingestion(background, outbox, options.poll_interval),
        sources(background, options.allowed_hosts),
        sweeper(background, ticker),
        measurer(background),
        surveyor(background, refresher, ticker, ingestion, sources) {}

  void OnCatalogChange() {
    waiters.OnCatalogChange();
    dispatcher.OnCatalogChange();
    ticker.OnCatalogChange();
    ingestion.OnCatalogChange();
    sources.OnCatalogChange();
    measurer.OnCatalogChange();
    for (const auto& extension : background.extensions()) extension->OnCatalogChange();
  }

  Background background;
  StreamWaiters waiters;
  Outbox outbox;
  Dispatcher dispatcher;
  Refresher refresher;
  Ticker ticker;
  Monitor monitor;
  Ingestion ingestion;
  Sources sources;
  Sweeper sweeper;
  Measurer measurer;
  Surveyor surveyor;
};

Pipeline::Pipeline(Engine& engine, const PipelineOptions& options)
    : parts_(std::make_unique<Parts>(engine, options)) {
  RegisterManualClock(parts_->background);
  RegisterStreams(engine);
  RegisterTimeTravel(engine);
  RegisterClone(engine);
  RegisterTasks(engine, parts_->dispatcher);
  RegisterDynamicTables(parts_->background, parts_->refresher, parts_->monitor);
  RegisterInspection(engine, parts_->refresher);
  RegisterPipes(engine, parts_->ingestion);
  RegisterPipeStatus(engine, parts_->ingestion);
  RegisterConnections(engine, parts_->sources.allowed_hosts());
  RegisterSourceStatements(engine, parts_->sources);
  RegisterCopyHistory(engine);
  RegisterDataMetrics(engine);
  RegisterNotificationIntegrations(engine, parts_->outbox);
  RegisterNotificationFunctions(engine, parts_->outbox);
  RegisterPipelineViews(engine, parts_->surveyor);
  RegisterFlush(parts_->surveyor, parts_->dispatcher);
  RegisterActivityViews(engine);
  engine.OnCatalogChange([this] { parts_->OnCatalogChange(); });
  engine.store().OnCommit(
      [this](const std::vector<ObjectId>& tables) { parts_->background.AnnounceCommit(tables); });
}

Pipeline::~Pipeline() {
  RequestStop();
  parts_->background.scheduler().Stop();
  parts_->background.engine().store().OnCommit(nullptr);
  parts_->background.engine().OnCatalogChange(nullptr);
}

Background& Pipeline::background() { return parts_->background; }

void Pipeline::Start() {
  parts_->sweeper.Sweep();
  parts_->outbox.Recover();
  parts_->dispatcher.Recover();
  parts_->OnCatalogChange();
  parts_->ingestion.Start();
  parts_->background.scheduler().Start();
}

void Pipeline::RequestStop() { parts_->background.RequestStop(); }

void Pipeline::Pause() { parts_->background.scheduler().Stop(); }

bool Pipeline::is_paused() const { return parts_->background.scheduler().is_stopped(); }

void Pipeline::HastenPolls(const std::string& bucket, const std::string& key) {
  parts_->ingestion.watcher().Hasten(bucket, key);
}

}  // namespace freshet
