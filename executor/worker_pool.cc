#include "executor/worker_pool.h"

#include <atomic>
#include <exception>

namespace freshet {

struct WorkerPool::Job {
  void Work(size_t worker) {
    try {
      for (size_t index = next++; index < count; index = next++) task(index, worker);
    } catch (...) {
      next = count;
      if (!has_failed.exchange(true)) error = std::current_exception();
    }
  }

  const Task& task;
  size_t count;
  std::atomic<size_t> next = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr error;
  size_t helpers = 0;  // Guarded by the pool's mutex.
};

WorkerPool::WorkerPool(size_t width) {
  for (size_t worker = 1; worker < width; ++worker) {
    threads_.emplace_back([this, worker] { Help(worker); });
  }
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  has_job_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::ForEach(size_t count, const Task& task) {
  Job job{task, count};
  std::unique_lock lock(mutex_);
  open_jobs_.push_back(&job);
  lock.unlock();
  has_job_.notify_all();
  job.Work(0);
  lock.lock();
  std::erase(open_jobs_, &job);
  helper_left_.wait(lock, [&] { return job.helpers == 0; });
  if (job.error) std::rethrow_exception(job.error);
}

void WorkerPool::Help(size_t worker) {
  std::unique_lock lock(mutex_);
  while (true) {
    has_job_.wait(lock, [this] { return is_stopping_ || !open_jobs_.empty(); });
    if (is_stopping_) return;
    Job* job = open_jobs_.front();
    ++job->helpers;
    lock.unlock();
    job->Work(worker);
    lock.lock();
    std::erase(open_jobs_, job);
    --job->helpers;
    helper_left_.notify_all();
  }
}

}  // namespace freshet
