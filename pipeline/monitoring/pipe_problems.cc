#include "pipeline/monitoring/pipe_problems.h"

#include "parser/secrets.h"
#include "pipeline/pipes/ingestion.h"
#include "pipeline/pipes/pipe.h"
#include "pipeline/pipes/pipe_files.h"
#include "types/strings.h"

namespace freshet {
namespace {

void AddState(const Survey::Node& node, const Survey& survey, std::vector<Problem>& problems) {
  const Object& pipe = *node.object;
  const std::optional<SqlError> fault = survey.surveyor.ingestion.FaultOf(pipe.id);
  const Text state = ExecutionStateOf(pipe, fault, survey.catalog());
  if (state.starts_with("STOPPED")) {
    const Handlers& handlers = survey.surveyor.background.engine().handlers();
    // To replace it would forget which files have loaded.
    std::string ddl = handlers.Kind(pipe.kind).ddl(pipe, node.qualified_name, survey.catalog());
    ddl.replace(0, ddl.find("pipe"), "create or alter ");
    problems.push_back(
        {pipe.id, "PIPE_STALLED", std::string(state),
         "Once its stage and table are there, run this in its schema: " + WithoutSecrets(ddl)});
  } else if (state.starts_with("STALLED")) {
    problems.push_back({pipe.id, "PIPE_STALLED", Concat(state, ": ", fault->message()),
                        "Mend the cause. The pipe tries again by itself."});
  } else if (const int64_t waiting = IsPaused(pipe) ? *survey.PendingCount(node) : 0; waiting > 0) {
    problems.push_back(
        {pipe.id, "PIPE_PAUSED",
         Concat("it is paused, and ", waiting, waiting == 1 ? " file waits" : " files wait"),
         Concat("ALTER PIPE ", node.qualified_name, " SET PIPE_EXECUTION_PAUSED = FALSE")});
  }
}

void AddTroubles(const Survey::Node& node, const Survey& survey, std::vector<Problem>& problems) {
  using Kind = FileTrouble::Kind;
  const PipeFiles files(node.object->id, "", survey.transaction);
  const std::optional<LastIngested> last = files.last_ingested();
  const auto add = [&](Kind kind, const char* code, std::string hint) {
    std::vector<FileTrouble> open = files.OpenTroubles(kind);
    // A failure stays for as long as it is the last that the pipe did.
    std::erase_if(open, [&](const FileTrouble& each) {
      const bool is_last = kind == Kind::kFailed && (!last || last->time < each.time);
      return !is_last && each.time <= survey.now - kDay;
    });
    if (open.empty()) return;
    const std::string more = open.size() > 1 ? Concat(" (the latest of ", open.size(), ")") : "";
    problems.push_back({node.object->id, code, open.back().message + more, std::move(hint)});
  };
  const std::string errors = Concat("SELECT * FROM TABLE(VALIDATE_PIPE_LOAD(PIPE_NAME => ",
                                    SqlString(node.qualified_name), "))");
  add(Kind::kFailed, "FILE_FAILED",
      "Replace the file with a mended one. To see all errors: " + errors);
  add(Kind::kRejectedRows, "ROWS_REJECTED",
      "Deliver only the rejected rows again, in a new file. To see them: " + errors);
  add(Kind::kIgnored, "FILE_IGNORED",
      "Deliver only the rows that have not loaded, in a new file. A copy of the whole file would "
      "load the others twice.");
  add(Kind::kDoubtful, "FILE_DOUBTFUL",
      "Check the rows that it gave. COPY_HISTORY has each file's warnings.");
}

}  // namespace

void AddProblemsOfPipe(const Survey::Node& node, const Survey& survey,
                       std::vector<Problem>& problems) {
  AddState(node, survey, problems);
  AddTroubles(node, survey, problems);
}

}  // namespace freshet
