/* Writes tables as C: a row a line, with named fields, leaving out those that are zero. */
#include "gen/generate.h"

typedef struct RowWriter {
    Text *text;
    bool has_field;
} RowWriter;

static void start_field(RowWriter *writer, const char *name)
{
    text_put(writer->text, writer->has_field ? ", ." : ".");
    text_put(writer->text, name);
    text_put(writer->text, " = ");
    writer->has_field = true;
}

static void put_integer(RowWriter *writer, const char *name, int64_t value)
{
    if (!value)
        return;
    start_field(writer, name);
    if (value == INT64_MIN)
        text_put(writer->text, "INT64_MIN");
    else
        text_put_signed(writer->text, value);
}

static void put_bits(RowWriter *writer, const char *name, uint64_t value)
{
    if (!value)
        return;
    start_field(writer, name);
    text_put(writer->text, "0x");
    text_put_hexadecimal(writer->text, value);
}

static void put_opcode(RowWriter *writer, const char *name, Opcode op)
{
    if (!op)
        return;
    start_field(writer, name);
    text_put(writer->text, opcode_info[op].enumerator);
}

static void put_lane_type(Text *text, TypeRef lane)
{
    static const char *const kinds[] = {
        [KIND_INTEGER] = "I", [KIND_FLOAT] = "F", [KIND_BRAIN_FLOAT] = "BF"};
    text_format(text, "%s(%u)", kinds[type_kind(lane)], type_width(lane));
}

static void put_type(RowWriter *writer, const char *name, TypeRef type)
{
    if (!type)
        return;
    start_field(writer, name);
    if (!type_is_integer(type) && !type_is_float(type)) {
        text_put_unsigned(writer->text, type);
        return;
    }
    if (type_is_vector(type))
        text_format(writer->text, "%s(%u) | ", type_is_scalable(type) ? "NXV" : "V",
                    type_lanes(type));
    put_lane_type(writer->text, type_lane(type));
}

static void put_string(RowWriter *writer, const char *name, const char *value)
{
    if (!value)
        return;
    start_field(writer, name);
    text_put_quoted(writer->text, string_of(value));
}

static void put_range(RowWriter *writer, const char *name, Range range)
{
    if (!range.first && !range.count)
        return;
    start_field(writer, name);
    text_format(writer->text, "{%u, %u}", range.first, range.count);
}

static void put_steps(RowWriter *writer, const char *name, const uint16_t *steps)
{
    uint32_t count = STEP_OPERAND_LIMIT;
    while (count && !steps[count - 1])
        count--;
    if (!count)
        return;
    start_field(writer, name);
    for (uint32_t i = 0; i < count; i++)
        text_format(writer->text, "%s%u", i ? ", " : "{", steps[i]);
    text_put(writer->text, "}");
}

#define PUT_STEPS put_steps
#define PUT_BOOL put_integer
#define PUT_U8 put_integer
#define PUT_U16 put_integer
#define PUT_U32 put_integer
#define PUT_I64 put_integer
#define PUT_BITS put_bits
#define PUT_OPCODE put_opcode
#define PUT_TYPE put_type
#define PUT_STRING put_string
#define PUT_RANGE put_range
#define PUT_LIST put_range

#define RECORD(Type, table)                                                 \
    static void put_fields_of_##Type(RowWriter *writer, const void *record) \
    {                                                                       \
        const Type *row = record;
#define FIELD(kind, name) PUT_##kind(writer, #name, row->name);
#define END_RECORD(Type) }
#include "runtime/target/tables.def"

typedef struct Table {
    const char *type;
    const char *name;
    const char *rows;
    size_t row_size;
    uint32_t count;
    void (*put_fields)(RowWriter *, const void *);
} Table;

/* A row of zeros is left out too: GCC warns of `{0}` where the first field is a structure. */
static void put_table(Text *text, const Table *table)
{
    text_format(text, "\nstatic const %s %s[%u]", table->type, table->name, table->count);
    bool has_row = false;
    for (uint32_t i = 0; i < table->count; i++) {
        RowWriter writer = {.text = text};
        size_t start = text->length;
        text_format(text, "%s    [%u] = {", has_row ? "" : " = {\n", i);
        table->put_fields(&writer, table->rows + i * table->row_size);
        text_put(text, "},\n");
        has_row |= writer.has_field;
        if (!writer.has_field)
            text->length = start;
    }
    text_put(text, has_row ? "};\n" : ";\n");
}

/* The file declares its own records. So it needs none of isel's headers, and one from another
 * release still compiles, to be refused by its version. */
static void put_records(Text *text)
{
    text_put(text,
             "/* Written by isel-gen. isel's runtime/target/tables.def explains the records. */\n"
             "#include <stdbool.h>\n#include <stdint.h>\n\n"
             "typedef struct Range { uint32_t first; uint32_t count; } Range;\n");
#define FIELD_KIND(kind, type) text_put(text, "typedef " #type " Field_" #kind ";\n");
    FIELD_KINDS
    text_format(text, "typedef uint16_t Field_STEPS[%d];\n", STEP_OPERAND_LIMIT);
#define RECORD(Type, table) text_put(text, "\ntypedef struct " #Type " {\n"
#define FIELD(kind, name) "    Field_" #kind " " #name ";\n"
#define END_RECORD(Type) "} " #Type ";\n");
#include "runtime/target/tables.def"
    text_put(text, "\nstruct isel_target {\n    uint64_t layout_version;\n    const char *name;\n"
                   "    uint32_t unit_count;\n    const uint64_t *enabled_features;\n");
#define RECORD(Type, table) \
    text_put(text, "    struct { const " #Type " *items; uint32_t count; } " #table ";\n");
#define FIELD(kind, name)
#define END_RECORD(Type)
#include "runtime/target/tables.def"
    text_put(text, "};\n");
}

static void put_vocabulary(Text *text)
{
    text_put(text, "\nenum {\n");
    for (Opcode op = 0; op < OPCODE_COUNT; op++)
        text_format(text, "    %s,\n", opcode_info[op].enumerator);
    text_put(text, "};\n\n");
    text_format(text, "#define I(width) (%d | (width) << %d)\n", KIND_INTEGER, TYPE_WIDTH_SHIFT);
    text_format(text, "#define F(width) (%d | (width) << %d)\n", KIND_FLOAT, TYPE_WIDTH_SHIFT);
    text_format(text, "#define BF(width) (%d | (width) << %d)\n", KIND_BRAIN_FLOAT,
                TYPE_WIDTH_SHIFT);
    text_format(text, "#define V(lanes) ((uint32_t)(lanes) << %d)\n", TYPE_LANES_SHIFT);
    text_format(text, "#define NXV(lanes) (V(lanes) | (uint32_t)1 << %d)\n", TYPE_SCALABLE_SHIFT);
}

void write_tables(Text *text, const TargetTables *tables)
{
    const Table all[] = {
#define RECORD(Type, table)             \
    {#Type,                             \
     #table,                            \
     (const char *)tables->table.items, \
     sizeof(Type),                      \
     tables->table.count,               \
     put_fields_of_##Type},
#define FIELD(kind, name)
#define END_RECORD(Type)
#include "runtime/target/tables.def"
    };
    put_records(text);
    put_vocabulary(text);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        put_table(text, &all[i]);
    text_format(text,
                "\nconst struct isel_target isel_tables_%s = {\n    .layout_version = 0x%llx,\n"
                "    .name = \"%s\",\n    .unit_count = %u,\n",
                tables->name, (unsigned long long)tables->layout_version, tables->name,
                tables->unit_count);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        text_format(text, "    .%s = {%s, %u},\n", all[i].name, all[i].name, all[i].count);
    text_put(text, "};\n");
}
