#pragma once

namespace freshet {

class VariantBuilder;

// Ends the builder's object. Throws 22023, naming the key, if one was given twice.
void EndObjectOfUniqueKeys(VariantBuilder& builder);

}  // namespace freshet
