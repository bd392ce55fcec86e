/* The XML form of an expanded description (docs/xml.md; tdesc.rng is its schema). */
#ifndef ISEL_TDESC_XML_XML_H
#define ISEL_TDESC_XML_XML_H

#include "tdesc/description.h"

enum { XML_FORMAT_VERSION = 1 };

#define XML_BLANKS " \t\r\n"

/* Whether a file's first character, in whatever encoding, is `<`. */
bool xml_is_recognised(String bytes);

/* A file's statements, whose arguments need no evaluating. Only `when` blocks and `include` are
 * left to expand. Fails at the first fault. */
StatementArray xml_read(Description *description, const char *name, String bytes);

/* Whether an element's name means something other than the statement of that keyword. */
bool xml_is_reserved(const char *name);

/* Writes a checked description, so that reading it back gives the same tables. */
void xml_write(Text *text, Description *description);

#endif
