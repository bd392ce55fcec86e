/* Runs the parser, then settles whatever the text may define after its use. */
#include "runtime/ir/reader.h"

#include "runtime/ir/printer.h"
#include "runtime/ir/reader/state.h"

enum { QUOTED_LENGTH_LIMIT = 40 };

typedef struct Job {
    Reader reader;
    const char *(*default_layout)(void *, Module *);
    void *argument;
} Job;

void reader_fail(Reader *reader, Location location, const char *format, ...)
{
    lexer_restore_source(reader);
    Text message = {.arena = &reader->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    diagnostics_fail(reader->module->diagnostics, location, "%s", text_string(&message).bytes);
}

static bool is_visible_ascii(char character)
{
    return character > ' ' && character <= '~';
}

static const char *describe_text_at(Reader *reader, const char *at)
{
    if (at == reader->source.text.bytes + reader->source.text.length)
        return "end of file";
    if (!is_visible_ascii(*at))
        return string_format(&reader->arena, "byte 0x%02X", (unsigned char)*at);
    static const char separators[] = ",()[]{}<>=*";
    int length = 1;
    while (!strchr(separators, *at) && length < QUOTED_LENGTH_LIMIT &&
           is_visible_ascii(at[length]) && !strchr(separators, at[length]))
        length++;
    return string_format(&reader->arena, "'%.*s'", length, at);
}

void reader_fail_unexpected(Reader *reader, const char *at, const char *expected)
{
    lexer_restore_source(reader);
    reader_fail(reader, reader_location(reader, at), "unexpected %s%s%s",
                describe_text_at(reader, at), expected ? "; expected " : "",
                expected ? expected : "");
}

const char *reader_type_text(Reader *reader, TypeRef type)
{
    return type_text(reader->module, type, &reader->arena);
}

const char *reader_name_text(Reader *reader, Literal name)
{
    bool is_global = name.kind == LITERAL_GLOBAL_NUMBER || name.kind == LITERAL_GLOBAL_NAME;
    char sigil = is_global ? '@' : '%';
    if (name.kind == LITERAL_GLOBAL_NUMBER || name.kind == LITERAL_LOCAL_NUMBER)
        return string_format(&reader->arena, "%c%u", sigil, (unsigned)name.bits);
    return string_format(&reader->arena, "%c%.*s", sigil, STRING_ARGUMENTS(literal_text(name)));
}

Name reader_intern(Reader *reader, Literal text)
{
    return name_intern(&reader->module->names, literal_text(text));
}

/* Bare, or in its wrapper. */
static void refuse_bitcode(Reader *reader)
{
    String text = reader->source.text;
    if (string_starts_with(text, "BC\xC0\xDE") || string_starts_with(text, "\xDE\xC0\x17\x0B"))
        reader_fail(reader, NO_LOCATION, "%s is LLVM bitcode, not text; run llvm-dis on it first",
                    reader->source.name);
}

static void choose_layout(Job *job)
{
    Module *module = job->reader.module;
    const char *text = module_string(module, module->layout_text);
    if (!*text && job->default_layout)
        text = job->default_layout(job->argument, module);
    if (text && *text)
        layout_parse(&module->layout, &module->types, string_of(text), module->layout_location);
}

static void read_text(void *argument)
{
    Job *job = argument;
    Reader *reader = &job->reader;
    Module *module = reader->module;
    refuse_bitcode(reader);
    words_initialise(reader);
    lexer_start(reader);
    parser_run(reader);
    lexer_restore_source(reader);

    module->assembly = name_intern(&module->names, text_string(&reader->module_assembly));
    types_finish(reader);
    symbols_finish(reader);
    attributes_finish(reader);
    metadata_finish(reader);
    choose_layout(job);
    alignments_finish(reader);
}

void module_read(Module *module, Source source, const char *(*default_layout)(void *, Module *),
                 void *argument)
{
    Job job = {.reader = {.module = module,
                          .source = source,
                          .arena.diagnostics = module->diagnostics,
                          .function_arena.diagnostics = module->diagnostics,
                          .function = module->constants,
                          .module_assembly.arena = &job.reader.arena},
               .default_layout = default_layout,
               .argument = argument};
    bool succeeded = diagnostics_guard(module->diagnostics, read_text, &job);
    lexer_restore_source(&job.reader);
    arena_free(&job.reader.function_arena);
    arena_free(&job.reader.arena);
    if (!succeeded)
        diagnostics_unwind(module->diagnostics);
}
