/* Finds the statements of a description that do nothing, or whose effect depends on their order. */
#ifndef ISEL_GEN_CHECK_WARNINGS_H
#define ISEL_GEN_CHECK_WARNINGS_H

#include "gen/check/survey.h"
#include "tdesc/description.h"

void warn_of_useless_rules(Description *description, const TargetTables *tables);
void warn_of_endless_expansions(Description *description, const TargetTables *tables,
                                const Survey *survey);

#endif
