// Plans as Trino's SQL. Each operator is one query of a WITH clause, and all names are made up.
//
//   WITH
//     q1 AS (SELECT CAST("c2" AS DECIMAL(38,0)) AS v1 FROM "freshet"."freshet_work"."input_7f"),
//     q2 AS (SELECT v1 FROM q1 WHERE (v1 > DECIMAL '5'))
//   SELECT CAST(v1 AS DECIMAL(38,0)) AS c1 FROM q2
#pragma once

#include <string>
#include <vector>

#include "lake/warehouses/query_engine.h"

namespace freshet::trino {

// `catalog` is Trino's name for the REST catalog.
std::string TableName(const std::string& catalog, const EngineTable& table);
// Throws 0A000 for what cannot be sent.
std::string QueryText(const std::string& catalog, const EngineQuery& query);
// Of two tables that such a query has filled. See QueryEngine::WriteDifference().
std::string DifferenceText(const std::string& catalog, const std::vector<Type>& types,
                           const EngineTable& before, const EngineTable& after);

}  // namespace freshet::trino
