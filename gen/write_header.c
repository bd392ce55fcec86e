/* Writes the header that names a target's rows: NAME_INSTRUCTION, NAME_CLASS_R and so on. Rows that
 * share a name go by the first one's number. */
#include "gen/generate.h"

#include <ctype.h>

typedef struct HeaderWriter {
    Text *text;
    const char *target;
    NameTable names;
    Map written; /* names with their group, as described */
    Map taken;   /* identifiers */
} HeaderWriter;

static const char *identifier_for(Arena *arena, const char *name)
{
    char *identifier = string_copy(arena, string_of(name));
    for (char *each = identifier; *each; each++)
        *each = isascii(*each) && isalnum(*each) ? (char)toupper(*each) : '_';
    return identifier;
}

/* Whether the name was new to the set. */
static bool claim(HeaderWriter *writer, Map *set, const char *name)
{
    Name key = name_intern(&writer->names, string_of(name));
    bool is_new = !map_get(set, key);
    map_set(writer->names.arena, set, key, 1);
    return is_new;
}

/* Names that differ only in case or punctuation are told apart by underscores at the end. */
static void put_constant(HeaderWriter *writer, const char *group, const char *name, uint32_t row)
{
    Arena *arena = writer->names.arena;
    if (!name || !claim(writer, &writer->written, string_format(arena, "%s %s", group, name)))
        return;
    const char *identifier =
        identifier_for(arena, string_format(arena, "%s_%s%s", writer->target, group, name));
    while (!claim(writer, &writer->taken, identifier))
        identifier = string_format(arena, "%s_", identifier);
    text_format(writer->text, "    %s = %u,\n", identifier, row);
}

static void put_constants(HeaderWriter *writer, const TargetTables *tables)
{
    for (uint32_t row = 1; row < tables->instructions.count; row++)
        put_constant(writer, "", tables->instructions.items[row].name, row);
    text_put(writer->text, "\n");
    for (uint32_t row = 1; row < tables->classes.count; row++)
        put_constant(writer, "CLASS_", tables->classes.items[row].name, row);
    for (uint32_t row = 1; row < tables->part_names.count; row++)
        put_constant(writer, "PART_", tables->part_names.items[row].name, row);
    text_put(writer->text, "\n");
    for (uint32_t row = 1; row < tables->registers.count; row++)
        put_constant(writer, "REGISTER_", tables->registers.items[row].name, row);
}

void write_header(Text *text, Description *description)
{
    const TargetTables *tables = generate_tables(description);
    HeaderWriter writer = {.text = text, .target = tables->name, .names.arena = text->arena};
    text_format(
        text,
        "/* Written by isel-gen. Its numbers hold only for the tables of the same text. */\n"
        "#ifndef ISEL_TABLES_%s_H\n#define ISEL_TABLES_%s_H\n\n#include <isel.h>\n\n"
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
        "extern const isel_target isel_tables_%s;\n\n"
        "/* Instructions and forms, classes and parts, and registers. */\nenum {\n",
        tables->name, tables->name, tables->name);
    put_constant(&writer, "NO_", "INSTRUCTION", 0);
    put_constants(&writer, tables);
    text_put(text, "};\n\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}
