/* Builds the tree from libxml2's events. No handler can load anything, and a file may declare no
 * entity, so none can expand. An error never unwinds through libxml2. */
#include "tdesc/xml/document.h"

#include "runtime/support/bits.h"
#include "tdesc/xml/library.h"

#include <iconv.h>
#include <strings.h>

/* What libxml2 gives for each attribute. */
enum { FIELD_NAME, FIELD_PREFIX, FIELD_NAMESPACE, FIELD_VALUE, FIELD_VALUE_END, FIELD_COUNT };

enum { DECLARATION_LIMIT = 200, UTF8_GROWTH_LIMIT = 4 };

typedef struct Event {
    const char *name;
    const char *namespace;
    const char **attributes;
    int attribute_count;
    String text;
} Event;

typedef struct Parsing {
    Arena *arena;
    Source source;
    size_t supplied;
    const XmlLibrary *xml;
    xmlParserCtxtPtr parser;
    Element *root;
    Element **links[XML_DEPTH_LIMIT + 1]; /* at each depth, where the next element goes */
    uint32_t depth;
    Text text; /* since the last tag */
    Location text_location;
    Event event;
    bool has_failed;
} Parsing;

static size_t parsed_length(const Parsing *parsing)
{
    size_t length = (size_t)parsing->xml->xmlByteConsumed(parsing->parser);
    return MINIMUM(length, parsing->source.text.length);
}

/* The last `mark` that has been parsed. */
static Location place_of(const Parsing *parsing, char mark)
{
    size_t offset = parsed_length(parsing);
    while (offset && parsing->source.text.bytes[--offset] != mark)
        continue;
    return parsing->source.start + (Location)offset;
}

static Element *add_child(Parsing *parsing, Location location)
{
    Element *element = ARENA_NEW(parsing->arena, Element, 1);
    element->location = location;
    *parsing->links[parsing->depth] = element;
    parsing->links[parsing->depth] = &element->next;
    return element;
}

static void finish_text(Parsing *parsing)
{
    if (parsing->text.length)
        add_child(parsing, parsing->text_location)->text =
            string_copy(parsing->arena, text_string(&parsing->text));
    parsing->text.length = 0;
}

static void add_attributes(Parsing *parsing, Element *element)
{
    const Event *event = &parsing->event;
    element->attributes = ARENA_NEW(parsing->arena, Attribute, (size_t)event->attribute_count);
    for (int i = 0; i < event->attribute_count; i++) {
        const char **fields = &event->attributes[i * FIELD_COUNT];
        String value = {.bytes = fields[FIELD_VALUE],
                        .length = (size_t)(fields[FIELD_VALUE_END] - fields[FIELD_VALUE])};
        if (!fields[FIELD_NAMESPACE])
            element->attributes[element->attribute_count++] =
                (Attribute){.name = string_copy(parsing->arena, string_of(fields[FIELD_NAME])),
                            .value = string_copy(parsing->arena, value)};
    }
}

static void open_element(void *argument)
{
    Parsing *parsing = argument;
    const Event *event = &parsing->event;
    Diagnostics *diagnostics = parsing->arena->diagnostics;
    finish_text(parsing);
    Element *element = add_child(parsing, place_of(parsing, '<'));
    if (parsing->depth == XML_DEPTH_LIMIT)
        diagnostics_fail(diagnostics, element->location, "elements nest more than %d deep",
                         XML_DEPTH_LIMIT);
    if (event->namespace)
        diagnostics_fail(diagnostics, element->location,
                         "<%s> is in the namespace '%s', and a description's elements are in none",
                         event->name, event->namespace);
    element->name = string_copy(parsing->arena, string_of(event->name));
    add_attributes(parsing, element);
    parsing->links[++parsing->depth] = &element->first_child;
    parsing->text_location = parsing->source.start + (Location)parsed_length(parsing);
    parsing->text_location += parsing->source.text.bytes[parsed_length(parsing)] == '>';
}

static void close_element(void *argument)
{
    Parsing *parsing = argument;
    finish_text(parsing);
    parsing->depth--;
    parsing->text_location = parsing->source.start + (Location)parsed_length(parsing);
}

static void add_text(void *argument)
{
    Parsing *parsing = argument;
    text_append(&parsing->text, parsing->event.text);
}

static void refuse_declaration(void *argument)
{
    Parsing *parsing = argument;
    diagnostics_fail(parsing->arena->diagnostics, place_of(parsing, '<'),
                     "a description may not declare %s", parsing->event.name);
}

static void report_fault(void *argument)
{
    Parsing *parsing = argument;
    diagnostics_fail(parsing->arena->diagnostics,
                     parsing->source.start + (Location)parsed_length(parsing),
                     "this is not well-formed XML: %.*s", STRING_ARGUMENTS(parsing->event.text));
}

/* After a failure the parser is given no more input, and what it still reports is ignored. */
static void handle(Parsing *parsing, void (*work)(void *), Event event)
{
    parsing->event = event;
    if (!parsing->has_failed)
        parsing->has_failed = !diagnostics_guard(parsing->arena->diagnostics, work, parsing);
}

static void on_start(void *parsing, const xmlChar *name, const xmlChar *prefix,
                     const xmlChar *namespace, int namespace_count, const xmlChar **namespaces,
                     int attribute_count, int default_count, const xmlChar **attributes)
{
    (void)prefix, (void)namespace_count, (void)namespaces, (void)default_count;
    handle(parsing, open_element,
           (Event){.name = (const char *)name,
                   .namespace = (const char *)namespace,
                   .attributes = (const char **)attributes,
                   .attribute_count = attribute_count});
}

static void on_end(void *parsing, const xmlChar *name, const xmlChar *prefix,
                   const xmlChar *namespace)
{
    (void)name, (void)prefix, (void)namespace;
    handle(parsing, close_element, (Event){0});
}

static void on_text(void *parsing, const xmlChar *text, int length)
{
    handle(parsing, add_text, (Event){.text = {(const char *)text, (size_t)length}});
}

static void on_entity(void *argument, const xmlChar *name, int type, const xmlChar *public_id,
                      const xmlChar *system_id,
                      xmlChar *content) /* NOLINT(readability-non-const-parameter) */
{
    (void)name, (void)type, (void)public_id, (void)system_id, (void)content;
    Parsing *parsing = argument;
    handle(parsing, refuse_declaration, (Event){.name = "an entity"});
    parsing->xml->xmlStopParser(parsing->parser);
}

static void on_attribute(void *argument, const xmlChar *element, const xmlChar *name, int type,
                         int presence, const xmlChar *default_value, xmlEnumerationPtr choices)
{
    (void)element, (void)name, (void)type, (void)presence;
    Parsing *parsing = argument;
    parsing->xml->xmlFreeEnumeration(choices);
    if (default_value)
        handle(parsing, refuse_declaration, (Event){.name = "an attribute's default"});
}

static void on_error(void *parsing, const xmlError *error)
{
    const char *message = error->message ? error->message : "";
    if (error->level != XML_ERR_WARNING)
        handle(parsing, report_fault, (Event){.text = {message, strcspn(message, "\n")}});
}

static int supply(void *argument, char *buffer, int size)
{
    Parsing *parsing = argument;
    size_t left = parsing->has_failed ? 0 : parsing->source.text.length - parsing->supplied;
    size_t length = MINIMUM(left, (size_t)size);
    memcpy(buffer, parsing->source.text.bytes + parsing->supplied, length);
    parsing->supplied += length;
    return (int)length;
}

/* What libxml2 makes of the first bytes, or else of the XML declaration. NULL stands for UTF-8. */
static const char *encoding_of(const XmlLibrary *xml, Arena *arena, String bytes)
{
    size_t length = MINIMUM(bytes.length, (size_t)DECLARATION_LIMIT);
    xmlCharEncoding marked = xml->xmlDetectCharEncoding((const xmlChar *)bytes.bytes, (int)length);
    if (marked == XML_CHAR_ENCODING_UTF16LE || marked == XML_CHAR_ENCODING_UTF16BE)
        return marked == XML_CHAR_ENCODING_UTF16LE ? "UTF-16LE" : "UTF-16BE";
    const char *end = memchr(bytes.bytes, '>', length);
    if (!end || !string_starts_with(bytes, "<?xml "))
        return NULL;
    char *encoding = ARENA_NEW(arena, char, length + 1);
    char *probe = string_format(arena, "%.*s><a/>", (int)(end - bytes.bytes), bytes.bytes);
    xmlDocPtr document =
        xml->xmlReadMemory(probe, (int)strlen(probe), NULL, NULL,
                           XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NONET);
    if (document && document->encoding)
        strncat(encoding, (const char *)document->encoding, length);
    xml->xmlFreeDoc(document);
    return *encoding && strcasecmp(encoding, "UTF-8") != 0 ? encoding : NULL;
}

/* Messages quote the source, so it is kept as UTF-8. */
static Source add_decoded_source(const XmlLibrary *xml, Arena *arena, const char *name,
                                 String bytes)
{
    const char *encoding = encoding_of(xml, arena, bytes);
    if (!encoding)
        return diagnostics_add_source(arena->diagnostics, name, bytes);
    size_t room = bytes.length * UTF8_GROWTH_LIMIT;
    char *decoded = arena_allocate(arena, room);
    char *from = (char *)bytes.bytes;
    char *to = decoded;
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder != -1) {
        (void)iconv(decoder, &from, &bytes.length, &to, &room);
        (void)iconv_close(decoder);
    }
    Source source =
        diagnostics_add_source(arena->diagnostics, name, (String){decoded, (size_t)(to - decoded)});
    if (bytes.length)
        diagnostics_fail(arena->diagnostics, source.start + (Location)source.text.length,
                         "this cannot be read as %s", encoding);
    return source;
}

Element *document_parse(Arena *arena, const char *name, String bytes)
{
    XmlLibrary xml = xml_library_load(arena->diagnostics);
    Parsing parsing = {.arena = arena,
                       .xml = &xml,
                       .source = add_decoded_source(&xml, arena, name, bytes),
                       .links = {&parsing.root},
                       .text.arena = arena};
    size_t length = strlen(parsing.source.text.bytes);
    if (length < parsing.source.text.length)
        diagnostics_fail(arena->diagnostics, parsing.source.start + (Location)length,
                         "XML cannot hold a NUL; is this UTF-16 with no byte-order mark?");
    xmlSAXHandler handlers = {.initialized = XML_SAX2_MAGIC,
                              .startElementNs = on_start,
                              .endElementNs = on_end,
                              .characters = on_text,
                              .ignorableWhitespace = on_text,
                              .cdataBlock = on_text,
                              .entityDecl = on_entity,
                              .attributeDecl = on_attribute,
                              .serror = (xmlStructuredErrorFunc)on_error};
    parsing.parser = xml.xmlCreateIOParserCtxt(&handlers, &parsing, supply, NULL, &parsing,
                                               XML_CHAR_ENCODING_NONE);
    if (!parsing.parser)
        diagnostics_fail_out_of_memory(arena->diagnostics);
    /* NOENT is what decodes `&amp;` in an attribute. HUGE leaves the limit on depth to us. */
    xml.xmlCtxtUseOptions(parsing.parser, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE |
                                              XML_PARSE_IGNORE_ENC);
    int status = xml.xmlParseDocument(parsing.parser);
    xml.xmlFreeDoc(parsing.parser->myDoc);
    xml.xmlFreeParserCtxt(parsing.parser);
    if (parsing.has_failed)
        diagnostics_unwind(arena->diagnostics);
    if (status != 0 || !parsing.root)
        diagnostics_fail(arena->diagnostics, parsing.source.start, "this is not well-formed XML");
    return parsing.root;
}
