/* Reads debug metadata in place. The lexer has seen that its brackets and quotes are closed. */
#include "runtime/ir/debug_info.h"

#include "runtime/ir/reader/state.h"

#include <ctype.h>
#include <stdlib.h>

/* Past this many enclosing scopes, they are taken to form a cycle. */
enum { SCOPE_DEPTH_LIMIT = 1024 };

static const char BLANKS[] = " \t\r\n";

/* `at` is a node, or a reference to one. */
static DebugNode resolve(const DebugInfo *info, const char *at)
{
    if (!at || *at != '!')
        return NULL;
    if (!isdigit((unsigned char)at[1]))
        return at;
    uint32_t offset = map_get(&info->nodes_by_number, strtoull(at + 1, NULL, 10));
    return offset ? info->source.text.bytes + offset : NULL;
}

static const char *after_string(const char *opening)
{
    const char *closing = opening + 1 + strcspn(opening + 1, "\"");
    return closing + (*closing != '\0');
}

/* An instruction ends with its line, unless it is within a switch's brackets. */
static const char *find_attachment(const char *at)
{
    for (size_t depth = 0;;) {
        at += strcspn(at, "!\"[];\n");
        if (!*at || (!depth && (*at == '\n' || *at == ';')) ||
            (strncmp(at, "!dbg", strlen("!dbg")) == 0 && strchr(" \t!", at[strlen("!dbg")])))
            return at;
        depth += *at == '[';
        depth -= *at == ']' && depth;
        at = *at == '"' ? after_string(at) : at + (*at == ';' ? strcspn(at, "\n") : 1);
    }
}

DebugNode debug_attachment(DebugInfo *info, Location location)
{
    if (location - info->source.start >= info->source.text.length)
        return NULL;
    const char *at = info->source.text.bytes + (location - info->source.start);
    if (info->searched_from && info->searched_from <= at && at < info->searched_to)
        return info->found;
    info->searched_from = at;
    info->searched_to = at = find_attachment(at);
    if (*at != '!')
        return info->found = NULL;
    at += strlen("!dbg");
    return info->found = resolve(info, at + strspn(at, BLANKS));
}

bool debug_node_is(DebugNode node, const char *kind)
{
    size_t length = strlen(kind);
    return node && strncmp(node + 1, kind, length) == 0 && node[1 + length] == '(';
}

/* The text of its value, or NULL. */
static const char *find_field(DebugNode node, const char *field)
{
    const char *at = node ? node + strcspn(node, "({\"\n") : "";
    if (*at != '(')
        return NULL;
    size_t length = strlen(field);
    for (size_t depth = 0; *at; at += strcspn(at, "(){},\"")) {
        if (*at == '"') {
            at = after_string(at);
            continue;
        }
        depth += *at == '(' || *at == '{';
        if ((*at == ')' || *at == '}') && !--depth)
            return NULL;
        at += 1 + strspn(at + 1, BLANKS);
        if (depth == 1 && strncmp(at, field, length) == 0 && at[length] == ':')
            return at + length + 1 + strspn(at + length + 1, BLANKS);
    }
    return NULL;
}

DebugNode debug_node(const DebugInfo *info, DebugNode node, const char *field)
{
    return resolve(info, find_field(node, field));
}

uint32_t debug_number(DebugNode node, const char *field)
{
    const char *value = find_field(node, field);
    unsigned long long number = value ? strtoull(value, NULL, 10) : 0;
    return number <= INT32_MAX ? (uint32_t)number : 0;
}

String debug_string(DebugNode node, const char *field, Arena *arena)
{
    const char *value = find_field(node, field);
    if (!value || *value != '"')
        return string_of("");
    size_t length = strcspn(++value, "\"");
    char *bytes = arena_allocate(arena, length + 1);
    bytes[literal_unescape(value, value + length, bytes)] = '\0';
    return string_of(bytes);
}

DebugNode debug_function_of(const DebugInfo *info, DebugNode position)
{
    DebugNode scope = position;
    for (unsigned depth = 0; scope && depth < SCOPE_DEPTH_LIMIT; depth++) {
        if (debug_node_is(scope, "DISubprogram"))
            return scope;
        scope = debug_node(info, scope, "scope");
    }
    return NULL;
}

void debug_info_keep(Reader *reader, const char *first_unit)
{
    DebugInfo info = {.source = reader->source, .nodes_by_number = reader->metadata_by_number};
    info.unit = resolve(&info, first_unit);
    const char *kind = find_field(info.unit, "emissionKind");
    if (!kind || strncmp(kind, "NoDebug", strlen("NoDebug")) == 0 || !info.nodes_by_number.capacity)
        return;
    Arena *arena = &reader->module->arena;
    info.nodes_by_number.entries = arena_copy(arena, info.nodes_by_number.entries,
                                              info.nodes_by_number.capacity * sizeof(MapEntry));
    reader->module->debug_info = arena_copy(arena, &info, sizeof info);
}
