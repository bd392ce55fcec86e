/* Where instructions came from, by a module's `!dbg` metadata. Nothing is parsed until it is asked
 * for, and what is missing or malformed reads as absent. */
#ifndef ISEL_IR_DEBUG_INFO_H
#define ISEL_IR_DEBUG_INFO_H

#include "runtime/ir/module.h"

/* The text of a metadata node, or NULL. One node has one address. */
typedef const char *DebugNode;

struct DebugInfo {
    Source source;
    Map nodes_by_number; /* offsets into the source */
    DebugNode unit;      /* the first DICompileUnit */

    /* The last stretch of text that was searched for an attachment, and what it had. */
    const char *searched_from;
    const char *searched_to;
    DebugNode found;
};

/* What `!dbg` attaches to the instruction or function at that place in the IR. */
DebugNode debug_attachment(DebugInfo *info, Location location);

/* `kind` is such as "DILocation". */
bool debug_node_is(DebugNode node, const char *kind);

/* A field of a node. If either is absent, these yield NULL, 0 and "". */
DebugNode debug_node(const DebugInfo *info, DebugNode node, const char *field);
uint32_t debug_number(DebugNode node, const char *field);
String debug_string(DebugNode node, const char *field, Arena *arena);

/* The DISubprogram that a DILocation lies in. */
DebugNode debug_function_of(const DebugInfo *info, DebugNode position);

#endif
