// The binding of each kind of DML.
#pragma once

#include "parser/ast/dml.h"
#include "planner/binder/binder.h"

namespace freshet {

// bind_insert.cc
BoundWrite BindInsert(const ast::Insert& insert, Binding& binding);
BoundWrite BindMultiInsert(const ast::MultiInsert& insert, Binding& binding);

// bind_update.cc
BoundWrite BindUpdate(const ast::Update& update, Binding& binding);
BoundWrite BindDelete(const ast::Delete& deletion, Binding& binding);

// bind_merge.cc
BoundWrite BindMerge(const ast::Merge& merge, Binding& binding);

}  // namespace freshet
