/* The parts of libxml2 that reading needs. It is loaded on first use: with the libraries that it
 * brings, it would double the time that isel-llc takes over a small file. */
#ifndef ISEL_TDESC_XML_LIBRARY_H
#define ISEL_TDESC_XML_LIBRARY_H

#include "runtime/support/diagnostic.h"

#include <libxml/parser.h>

#define XML_FUNCTIONS(F)     \
    F(xmlByteConsumed)       \
    F(xmlCreateIOParserCtxt) \
    F(xmlCtxtUseOptions)     \
    F(xmlDetectCharEncoding) \
    F(xmlFreeDoc)            \
    F(xmlFreeEnumeration)    \
    F(xmlFreeParserCtxt)     \
    F(xmlInitParser)         \
    F(xmlParseDocument)      \
    F(xmlReadMemory)         \
    F(xmlStopParser)

typedef struct XmlLibrary {
#define POINTER_TO(name) __typeof__(name) *name;
    XML_FUNCTIONS(POINTER_TO)
#undef POINTER_TO
} XmlLibrary;

/* It stays loaded. */
XmlLibrary xml_library_load(Diagnostics *diagnostics);

#endif
