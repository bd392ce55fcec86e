/* The version of the tables' layout, which follows the lists that define it by itself. */
#include "runtime/target/tables.h"

static const char *const definitions[] = {
#define RECORD(Type, table) #table
#define FIELD(kind, name) " " #kind " " #name
#define END_RECORD(Type) ,
#include "runtime/target/tables.def"
#define OPCODE(enumerator, name, spelling, arity, shape, properties) #enumerator,
#include "runtime/ir/opcode.def"
#define SETTING(key, block, keyword, kind) #key " " #kind,
#include "runtime/target/settings.def"
};

/* A byte at a time, so that it does not depend on the host. */
uint64_t tables_layout_version(void)
{
    uint64_t hash = hash_combine(TABLE_LAYOUT_VERSION, STEP_OPERAND_LIMIT);
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        for (const char *byte = definitions[i]; *byte; byte++)
            hash = hash_combine(hash, (unsigned char)*byte);
        hash = hash_combine(hash, 0);
    }
    return hash;
}

void tables_check_layout(const TargetTables *tables, Diagnostics *diagnostics)
{
    uint64_t version = tables_layout_version();
    if (tables->layout_version != version)
        diagnostics_fail(diagnostics, NO_LOCATION,
                         "these tables have layout version 0x%llx, and this isel reads 0x%llx; "
                         "generate them again with its isel-gen",
                         (unsigned long long)tables->layout_version, (unsigned long long)version);
}
