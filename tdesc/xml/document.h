/* An XML file as a tree of elements that know their places in it. */
#ifndef ISEL_TDESC_XML_DOCUMENT_H
#define ISEL_TDESC_XML_DOCUMENT_H

#include "runtime/support/diagnostic.h"

enum { XML_DEPTH_LIMIT = 500 };

typedef struct Attribute {
    const char *name;
    const char *value;
    bool is_taken;
} Attribute;

/* An element, or with no name, all the text between two tags. */
typedef struct Element {
    const char *name;
    const char *text;
    Location location;
    uint32_t attribute_count;
    Attribute *attributes; /* but for those in a namespace */
    struct Element *first_child;
    struct Element *next;
} Element;

/* Registers the file as a source, and returns its root, or fails at its first fault. Reads nothing
 * but `bytes`. */
Element *document_parse(Arena *arena, const char *name, String bytes);

#endif
