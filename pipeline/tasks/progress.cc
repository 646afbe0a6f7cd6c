#include "pipeline/tasks/progress.h"

#include "storage/transaction.h"

namespace freshet {
namespace {

std::string ProgressKey(ObjectId root) { return "task progress/" + KeyPart(root); }
std::string RequestKey(ObjectId root) { return "task request/" + KeyPart(root); }

}  // namespace

Progress ReadProgress(ObjectId root, const Transaction& transaction) {
  const std::optional<std::string> bytes = transaction.GetRecord(ProgressKey(root));
  if (!bytes) return {};
  ByteReader in(*bytes);
  Progress progress{in.Integer(), in.Integer(), FailureCount::Read(in)};
  if (!in.Flag()) return progress;
  progress.run =
      GraphRun{std::string(in.String()), in.Integer(), std::string(in.String()), in.Integer()};
  for (int64_t left = in.Integer(); left > 0; --left) {
    const ObjectId task = in.Integer();
    progress.run->tasks[task] = static_cast<RunState>(in.Integer());
  }
  return progress;
}

void WriteProgress(ObjectId root, const Progress& progress, Transaction& transaction) {
  ByteWriter out;
  out.Integer(progress.last_moment).Integer(progress.resumed_on);
  progress.failures.Write(out);
  out.Flag(progress.run.has_value());
  if (const std::optional<GraphRun>& run = progress.run) {
    out.String(run->group_id).Integer(run->scheduled_time).String(run->scheduled_from);
    out.Integer(run->attempt).Integer(std::ssize(run->tasks));
    for (const auto& [task, state] : run->tasks) {
      out.Integer(task).Integer(static_cast<int64_t>(state));
    }
  }
  transaction.PutRecord(ProgressKey(root), out.Take());
}

std::optional<Micros> ReadRequest(ObjectId root, const Transaction& transaction) {
  const std::optional<std::string> bytes = transaction.GetRecord(RequestKey(root));
  return bytes ? std::optional(ByteReader(*bytes).Integer()) : std::nullopt;
}

void WriteRequest(ObjectId root, std::optional<Micros> time, Transaction& transaction) {
  transaction.PutRecord(RequestKey(root),
                        time ? std::optional(ByteWriter().Integer(*time).Take()) : std::nullopt);
}

void DeleteProgress(ObjectId root, Transaction& transaction) {
  transaction.PutRecord(ProgressKey(root), std::nullopt);
  WriteRequest(root, std::nullopt, transaction);
}

}  // namespace freshet
