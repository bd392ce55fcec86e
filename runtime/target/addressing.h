/* Which addresses a target's loads and stores compute for themselves. */
#ifndef ISEL_TARGET_ADDRESSING_H
#define ISEL_TARGET_ADDRESSING_H

#include "runtime/target/coverage.h"

/* `base + (index << shift)` if it is indexed, and otherwise `base + offset`. */
typedef struct AddressForm {
    bool is_indexed;
    uint8_t shift;
    int64_t offset;
} AddressForm;

/* Whether the `operand` through which the description makes this load or store has that form. The
 * access need not be legal yet. The answer guides passes, and no code's correctness rests on it. */
bool target_folds_address(Subtarget *subtarget, const Node *access, AddressForm form);

#endif
