/* Runs the parser, then settles whatever the text may define after its use. */
#include "runtime/ir/reader.h"

#include "runtime/ir/printer.h"
#include "runtime/ir/reader/state.h"
#include "runtime/support/bits.h"

enum { QUOTED_LENGTH_LIMIT = 40 };

typedef struct Job {
    Reader *reader;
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

/* A web page makes them of spaces. Those in strings and names stay. */
static void blank_no_break_spaces(String text)
{
    if (!memchr(text.bytes, '\xC2', text.length))
        return;
    bool is_quoted = false;
    bool is_comment = false;
    for (char *at = (char *)text.bytes; at < text.bytes + text.length; at++) {
        if (is_comment || (*at == ';' && !is_quoted))
            is_comment = *at != '\n' && *at != '\r';
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && at[0] == '\xC2' && at[1] == '\xA0')
            at[0] = at[1] = ' ';
    }
}

static void choose_layout(Module *module, const char *(*default_layout)(void *, Module *),
                          void *argument)
{
    const char *text = module_string(module, module->layout_text);
    if (!*text && default_layout)
        text = default_layout(argument, module);
    if (text && *text)
        layout_parse(&module->layout, &module->types, string_of(text), module->layout_location);
}

static void take_function_alignments(Module *module)
{
    ARRAY_EACH(Symbol *, each, &module->symbols) {
        Symbol *symbol = *each;
        symbol->alignment = MAXIMUM(symbol->alignment, symbol->signature.function.alignment);
        symbol->signature.function.alignment = 0;
    }
}

void settle_uses(Reader *reader)
{
    types_finish(reader);
    symbols_finish(reader);
    attributes_finish(reader);
    metadata_finish(reader);
}

Reader *reader_create(Module *module, Source source)
{
    Reader *reader = ARENA_NEW(&module->arena, Reader, 1);
    *reader = (Reader){.module = module,
                       .source = source,
                       .arena.diagnostics = module->diagnostics,
                       .function_arena.diagnostics = module->diagnostics,
                       .function = module->constants,
                       .module_assembly.arena = &reader->arena};
    return reader;
}

void reader_free(Reader *reader)
{
    lexer_restore_source(reader);
    arena_free(&reader->function_arena);
    arena_free(&reader->arena);
}

void reader_read_module(Reader *reader, bool may_postpone,
                        const char *(*default_layout)(void *, Module *), void *argument)
{
    Module *module = reader->module;
    refuse_bitcode(reader);
    blank_no_break_spaces(reader->source.text);
    reader->postpones_bodies = may_postpone && bodies_can_wait(reader);
    words_initialise(reader);
    lexer_start(reader);
    parser_run(reader);
    lexer_restore_source(reader);

    module->assembly = name_intern(&module->names, text_string(&reader->module_assembly));
    settle_uses(reader);
    take_function_alignments(module);
    read_module_flags(reader);
    choose_layout(module, default_layout, argument);
    alignments_finish(reader);
}

static void read_whole(void *argument)
{
    const Job *job = argument;
    reader_read_module(job->reader, false, job->default_layout, job->argument);
}

void module_read(Module *module, Source source, const char *(*default_layout)(void *, Module *),
                 void *argument)
{
    Job job = {reader_create(module, source), default_layout, argument};
    bool succeeded = diagnostics_guard(module->diagnostics, read_whole, &job);
    reader_free(job.reader);
    if (!succeeded)
        diagnostics_unwind(module->diagnostics);
}
