/* What --prove does in a build without Z3. */
#include "gen/prove/prove.h"

RefutationArray prove_description(Text *report, Description *description, const char *effort)
{
    (void)report;
    (void)effort;
    diagnostics_fail(description->arena.diagnostics, NO_LOCATION,
                     "--prove needs Z3, and this isel-gen was configured without it");
}
