#pragma once

#include <memory>
#include <string>

#include "pipeline/notifications/delivery.h"
#include "types/clock.h"

namespace freshet {

class Background;
class Engine;

struct PipelineOptions {
  Micros poll_interval = 5 * kSecond;
  DeliveryOptions delivery;
  std::vector<std::string> allowed_hosts;  // For sources, catalogs and warehouses.
};

// Streams, tasks, dynamic tables, pipes and sources, with their scheduler and their monitoring.
class Pipeline {
 public:
  // Registers their statements and functions. The engine must outlive this object.
  Pipeline(Engine& engine, const PipelineOptions& options);
  // Stops the background work, and rolls back what it was doing. No session may be left.
  ~Pipeline();

  // For a later layer, which adds its own work before the start.
  Background& background();

  // Starts the background work, and catches up with what was missed.
  void Start();
  // In place of Start(): no background work runs, and what is due stays so for a later start.
  void Pause();
  bool is_paused() const;
  // Tells the running jobs to end. No other will start.
  void RequestStop();

  // Brings forward the polls that would find this object of a bucket. Safe to call from any thread.
  void HastenPolls(const std::string& bucket, const std::string& key);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace freshet
