/* Passes over the bodies of functions, and comes back to read each when it is wanted. By then
 * everything outside it is known, so one body at a time need be in memory. */
#include "runtime/ir/reader.h"
#include "runtime/ir/reader/state.h"

/* The address of a block must be known before its function is compiled. */
bool bodies_can_wait(const Reader *reader)
{
    String text = reader->source.text;
    return strlen(text.bytes) == text.length && !strstr(text.bytes, "blockaddress");
}

static const char *end_of(const char *at, const char *ending)
{
    at = strstr(at, ending);
    return at ? at + strlen(ending) : NULL;
}

/* Looks back no further than `start`, which is in no comment or string. */
static bool is_in_comment(const char *start, const char *at)
{
    for (; at > start && at[-1] != '\n'; at--)
        if (at[-1] == ';' || at[-1] == '^')
            return true;
    return false;
}

/* NULL if there is none. Comments are many, and seldom hold anything that matters here. */
static const char *find_closing_brace(const char *at)
{
    for (size_t depth = 0; at;) {
        const char *found = at + strcspn(at, "{}\"/");
        if (!*found)
            return NULL;
        if (is_in_comment(at, found))
            at = end_of(found, "\n");
        else if (*found == '"')
            at = end_of(found + 1, "\"");
        else if (*found == '/')
            at = found[1] == '*' ? end_of(found + 2, "*/") : found + 1;
        else if (*found == '{' ? ++depth : --depth)
            at = found + 1;
        else
            return found;
    }
    return NULL;
}

bool postpone_body(Reader *reader, SymbolRef symbol, Location opening)
{
    if (!reader->postpones_bodies)
        return false;
    const char *start = reader_text_at(reader, opening);
    lexer_restore_source(reader);
    const char *end = find_closing_brace(start);
    if (!end)
        return false;
    lexer_move_to(reader, end);

    SymbolFacts *facts = symbol_facts(reader, symbol);
    facts->postponed_body = start;
    facts->parameters = arena_copy(&reader->arena, reader->parameters.items,
                                   reader->parameters.count * sizeof(Parameter));
    Function *stand_in = ARENA_NEW(&reader->module->arena, Function, 1);
    symbol_at(reader->module, symbol)->body = stand_in;
    return true;
}

void reader_read_body(Reader *reader, SymbolRef symbol, Arena *arena)
{
    SymbolFacts facts = *symbol_facts(reader, symbol);
    if (!facts.postponed_body)
        return;
    body_begin(reader, symbol, facts.parameters, arena);
    lexer_move_to(reader, facts.postponed_body);
    parser_run(reader);
    lexer_restore_source(reader);
    settle_uses(reader);
    alignments_finish(reader);
}
