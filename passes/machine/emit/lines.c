/* The assembler makes the line table from `.file` and `.loc`. Beside it goes one unit of DWARF 4,
 * with an entry for each function, and within that, one for each stretch of an inlined call. */
#include "passes/machine/emit/lines.h"

#include "runtime/ir/debug_info.h"
#include "runtime/support/bits.h"

#include <limits.h>

enum { DWARF_VERSION = 4, INLINING_LIMIT = 256, COLUMN_LIMIT = UINT16_MAX };

/* A kind that is one more is the same, with a linkage name last. */
typedef enum EntryKind { ENTRY_UNIT = 1, ENTRY_FUNCTION, ENTRY_INLINED = 4 } EntryKind;

/* Each is a kind, a tag, "has children", and then pairs of an attribute and a form. */
#define NAME_AND_RANGE "0x03, 0x08, 0x11, 0x01, 0x12, 0x06, "
#define DECLARED_AT "0x3a, 0x0f, 0x3b, 0x0f, "
#define CALLED_AT "0x58, 0x0f, 0x59, 0x0f, 0x57, 0x0f, "
#define LINKAGE_NAME "0x6e, 0x08, "
static const char *const abbreviations[] = {
    /* producer, name, folder, line table, base address, ranges */
    "1, 0x11, 1, 0x25, 0x08, 0x03, 0x08, 0x1b, 0x08, 0x10, 0x17, 0x11, 0x01, 0x55, 0x17, ",
    "2, 0x2e, 1, " NAME_AND_RANGE DECLARED_AT,
    "3, 0x2e, 1, " NAME_AND_RANGE DECLARED_AT LINKAGE_NAME,
    "4, 0x1d, 1, " NAME_AND_RANGE CALLED_AT,
    "5, 0x1d, 1, " NAME_AND_RANGE CALLED_AT LINKAGE_NAME,
};

/* Labels are numbered. These come first; each entry takes two more, for its start and its end. */
enum { LABEL_ABBREVIATIONS, LABEL_LINES, LABEL_RANGES, LABEL_UNIT, FIRST_LABEL = LABEL_UNIT + 2 };

typedef struct InlinedCall {
    DebugNode site;
    DebugNode callee;
    uint32_t label;
} InlinedCall;

typedef struct Row {
    uint32_t file;
    uint32_t line;
    uint32_t column;
} Row;

struct LineWriter {
    Emitter *emitter;
    DebugInfo *info;
    Text entries;
    Text ranges;
    Map files_by_node;
    Map files_by_path;
    uint32_t label_count;

    /* Of the function being written. */
    Arena *arena;
    uint32_t label;
    DebugNode position;
    Row row;
    bool is_in_prologue;
    InlinedCall open[INLINING_LIMIT]; /* the outermost first */
    uint32_t open_count;
};

static void put_label_name(const LineWriter *writer, Text *text, uint32_t label)
{
    text_put(text, writer->emitter->private_prefix);
    text_put(text, "0_");
    text_put_unsigned(text, label);
}

static void define_label(const LineWriter *writer, uint32_t label)
{
    put_label_name(writer, writer->emitter->out, label);
    text_put(writer->emitter->out, ":\n");
}

static void start_datum(const LineWriter *writer, Text *text, unsigned size)
{
    text_put_char(text, '\t');
    text_put(text, writer->emitter->data_directives[trailing_zeros(size)]);
    text_put_char(text, '\t');
}

static void put_datum(const LineWriter *writer, Text *text, unsigned size, unsigned number)
{
    start_datum(writer, text, size);
    text_put_unsigned(text, number);
    text_put_char(text, '\n');
}

static void put_reference(const LineWriter *writer, Text *text, unsigned size, uint32_t label)
{
    start_datum(writer, text, size);
    put_label_name(writer, text, label);
    text_put_char(text, '\n');
}

/* From a label to the next. */
static void put_length(const LineWriter *writer, Text *text, uint32_t label)
{
    start_datum(writer, text, sizeof(uint32_t));
    put_label_name(writer, text, label + 1);
    text_put_char(text, '-');
    put_label_name(writer, text, label);
    text_put_char(text, '\n');
}

static void put_number(Text *text, uint32_t number)
{
    text_put(text, "\t.uleb128\t");
    text_put_unsigned(text, number);
    text_put_char(text, '\n');
}

static void put_string(Text *text, String string)
{
    text_put(text, "\t.asciz\t");
    text_put_quoted(text, string);
    text_put_char(text, '\n');
}

static unsigned address_size(const LineWriter *writer)
{
    return writer->emitter->module->layout.pointer_width / CHAR_BIT;
}

static const char *path_of(const LineWriter *writer, DebugNode file)
{
    String name = debug_string(file, "filename", writer->arena);
    String folder = debug_string(file, "directory", writer->arena);
    if (!name.length)
        return "<unknown>";
    if (*name.bytes == '/' || !folder.length)
        return name.bytes;
    return string_format(writer->arena, "%s%s%s", folder.bytes,
                         folder.bytes[folder.length - 1] == '/' ? "" : "/", name.bytes);
}

/* Of a scope's file, which is declared if it is new. */
static uint32_t file_number(LineWriter *writer, DebugNode scope)
{
    Emitter *emitter = writer->emitter;
    uint32_t number = map_get(&writer->files_by_node, (uintptr_t)scope);
    if (number)
        return number;
    const char *path = path_of(writer, debug_node(writer->info, scope, "file"));
    Name name = module_name(emitter->module, path);
    number = map_get(&writer->files_by_path, name);
    if (!number) {
        number = writer->files_by_path.count + 1;
        map_set(emitter->arena, &writer->files_by_path, name, number);
        text_format(emitter->out, "\t.file\t%u ", number);
        text_put_quoted(emitter->out, string_of(path));
        text_put_char(emitter->out, '\n');
    }
    map_set(emitter->arena, &writer->files_by_node, (uintptr_t)scope, number);
    return number;
}

static Row row_of(LineWriter *writer, DebugNode position)
{
    uint32_t column = debug_number(position, "column");
    return (Row){.file = file_number(writer, debug_node(writer->info, position, "scope")),
                 .line = debug_number(position, "line"),
                 .column = column <= COLUMN_LIMIT ? column : 0};
}

static void put_row(LineWriter *writer, Row row)
{
    Text *out = writer->emitter->out;
    text_put(out, "\t.loc\t");
    text_put_unsigned(out, row.file);
    text_put_char(out, ' ');
    text_put_unsigned(out, row.line);
    text_put_char(out, ' ');
    text_put_unsigned(out, row.column);
    if (writer->is_in_prologue && row.line) {
        text_put(out, " prologue_end");
        writer->is_in_prologue = false;
    }
    text_put_char(out, '\n');
    writer->row = row;
}

/* Starts an entry here, and yields its label. `row` is where it was declared or called. */
static uint32_t open_entry(LineWriter *writer, EntryKind kind, DebugNode function, Row row)
{
    Text *text = &writer->entries;
    uint32_t label = writer->label_count;
    writer->label_count += 2;
    define_label(writer, label);

    String linkage_name = debug_string(function, "linkageName", writer->arena);
    put_number(text, kind + (linkage_name.length != 0));
    put_string(text, debug_string(function, "name", writer->arena));
    put_reference(writer, text, address_size(writer), label);
    put_length(writer, text, label);
    put_number(text, row.file);
    put_number(text, row.line);
    if (kind == ENTRY_INLINED)
        put_number(text, row.column);
    if (linkage_name.length)
        put_string(text, linkage_name);
    return label;
}

static void close_entry(LineWriter *writer, uint32_t label)
{
    define_label(writer, label + 1);
    put_number(&writer->entries, 0);
}

static void close_calls(LineWriter *writer, uint32_t kept)
{
    while (writer->open_count > kept)
        close_entry(writer, writer->open[--writer->open_count].label);
}

/* Makes the open entries those of the calls through which `position` was inlined. */
static void follow_inlining(LineWriter *writer, DebugNode position)
{
    DebugNode chain[INLINING_LIMIT + 1]; /* each was inlined at the next */
    uint32_t count = 0;
    for (; position && count < COUNT_OF(chain);
         position = debug_node(writer->info, position, "inlinedAt"))
        chain[count++] = position;

    uint32_t depth = 0;
    for (; depth + 1 < count; depth++) {
        InlinedCall call = {.site = chain[count - 1 - depth],
                            .callee = debug_function_of(writer->info, chain[count - 2 - depth])};
        if (depth < writer->open_count && writer->open[depth].site == call.site &&
            writer->open[depth].callee == call.callee)
            continue;
        close_calls(writer, depth);
        call.label = open_entry(writer, ENTRY_INLINED, call.callee, row_of(writer, call.site));
        writer->open[writer->open_count++] = call;
    }
    close_calls(writer, depth);
}

/* An instruction that has no position continues the one before. */
void lines_before(LineWriter *writer, const MachineInstruction *instruction)
{
    DebugNode position = debug_attachment(writer->info, instruction->location);
    if (position == writer->position || !debug_node_is(position, "DILocation"))
        return;
    writer->position = position;
    follow_inlining(writer, position);
    Row row = row_of(writer, position);
    if (writer->is_in_prologue || memcmp(&row, &writer->row, sizeof row) != 0)
        put_row(writer, row);
}

LineWriter *lines_start_function(Emitter *emitter, const MachineFunction *machine)
{
    DebugInfo *info = emitter->module->debug_info;
    Location location = symbol_at(emitter->module, machine->source->symbol)->location;
    DebugNode function = info ? debug_attachment(info, location) : NULL;
    if (!debug_node_is(function, "DISubprogram"))
        return NULL;
    LineWriter *writer = emitter->lines;
    if (!writer) {
        writer = emitter->lines = ARENA_NEW(emitter->arena, LineWriter, 1);
        writer->emitter = emitter;
        writer->info = info;
        writer->entries.arena = writer->ranges.arena = emitter->arena;
        writer->label_count = FIRST_LABEL;
    }
    writer->arena = machine->arena;
    writer->position = NULL;
    writer->is_in_prologue = false;

    Row row = {.file = file_number(writer, function), .line = debug_number(function, "line")};
    writer->label = open_entry(writer, ENTRY_FUNCTION, function, row);
    row.line = MAXIMUM(row.line, debug_number(function, "scopeLine"));
    put_row(writer, row);
    writer->is_in_prologue = true;
    return writer;
}

void lines_end_function(LineWriter *writer)
{
    close_calls(writer, 0);
    close_entry(writer, writer->label);
    put_reference(writer, &writer->ranges, address_size(writer), writer->label);
    put_reference(writer, &writer->ranges, address_size(writer), writer->label + 1);
}

static void start_section(const LineWriter *writer, const char *name)
{
    text_format(writer->emitter->out, "\t.section\t.debug_%s,\"\",%sprogbits\n", name,
                writer->emitter->type_prefix);
}

static void put_unit(LineWriter *writer)
{
    Text *out = writer->emitter->out;
    Arena *arena = writer->emitter->arena;
    DebugNode file = debug_node(writer->info, writer->info->unit, "file");
    put_length(writer, out, LABEL_UNIT);
    define_label(writer, LABEL_UNIT);
    put_datum(writer, out, sizeof(uint16_t), DWARF_VERSION);
    put_reference(writer, out, sizeof(uint32_t), LABEL_ABBREVIATIONS);
    put_datum(writer, out, 1, address_size(writer));

    put_number(out, ENTRY_UNIT);
    put_string(out, debug_string(writer->info->unit, "producer", arena));
    put_string(out, debug_string(file, "filename", arena));
    put_string(out, debug_string(file, "directory", arena));
    put_reference(writer, out, sizeof(uint32_t), LABEL_LINES);
    put_datum(writer, out, address_size(writer), 0);
    put_reference(writer, out, sizeof(uint32_t), LABEL_RANGES);
    text_append(out, text_string(&writer->entries));
    put_number(out, 0);
    define_label(writer, LABEL_UNIT + 1);
}

void lines_end_file(Emitter *emitter)
{
    LineWriter *writer = emitter->lines;
    Text *out = emitter->out;
    if (!writer)
        return;
    start_section(writer, "abbrev");
    define_label(writer, LABEL_ABBREVIATIONS);
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++)
        text_format(out, "\t.uleb128\t%s0, 0\n", abbreviations[i]);
    put_number(out, 0);

    start_section(writer, "info");
    put_unit(writer);

    start_section(writer, "ranges");
    define_label(writer, LABEL_RANGES);
    text_append(out, text_string(&writer->ranges));
    put_datum(writer, out, address_size(writer), 0);
    put_datum(writer, out, address_size(writer), 0);

    start_section(writer, "line");
    define_label(writer, LABEL_LINES);
}
