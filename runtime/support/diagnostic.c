/* Sources take consecutive ranges of locations, each with one more for its end. Whatever a message
 * quotes from the input is clipped, and stripped of bytes that a terminal would act on. */
#include "runtime/support/diagnostic.h"

#include "runtime/support/bits.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    SOURCE_SIZE_LIMIT = 1 << 30,
    READ_SIZE = 1 << 16,
    SHOWN_BEFORE_CARET = 120,
    SHOWN_AFTER_CARET = 80,
    MESSAGE_LENGTH_LIMIT = 2000,
};

void diagnostics_initialise(Diagnostics *diagnostics)
{
    *diagnostics =
        (Diagnostics){.arena.diagnostics = diagnostics, .messages.arena = &diagnostics->arena};
}

void diagnostics_free(Diagnostics *diagnostics)
{
    arena_free(&diagnostics->arena);
    diagnostics_initialise(diagnostics);
}

static bool run_to_completion(Diagnostics *diagnostics, void (*work)(void *), void *argument)
{
    jmp_buf guard;
    diagnostics->guard = &guard;
    if (setjmp(guard))
        return false;
    work(argument);
    return true;
}

bool diagnostics_guard(Diagnostics *diagnostics, void (*work)(void *), void *argument)
{
    jmp_buf *outer = diagnostics->guard;
    uint32_t errors_before = diagnostics->error_count;
    bool completed = run_to_completion(diagnostics, work, argument);
    diagnostics->guard = outer;
    return completed && diagnostics->error_count == errors_before;
}

void diagnostics_unwind(Diagnostics *diagnostics)
{
    longjmp(*diagnostics->guard, 1);
}

void diagnostics_fail_out_of_memory(Diagnostics *diagnostics)
{
    diagnostics->out_of_memory = true;
    diagnostics->error_count++;
    diagnostics_unwind(diagnostics);
}

/* In a file whose lines end otherwise, a lone CR may be a byte of a string. */
static void mend_line_ends(Text *contents)
{
    char *end = contents->bytes + strcspn(contents->bytes, "\r\n");
    if (end[strspn(end, "\r")] == '\n')
        return;
    for (; (end = strchr(end, '\r')); end++) {
        if (end[1] != '\n')
            *end = '\n';
    }
}

/* Takes over `contents`, which is in the diagnostics' arena. */
static Source register_source(Diagnostics *diagnostics, const char *name, Text *contents)
{
    uint64_t start = NO_LOCATION + 1;
    if (diagnostics->sources.count) {
        const Source *last = &ARRAY_LAST(&diagnostics->sources);
        start = last->start + last->text.length + 1;
    }
    if (contents->length > SOURCE_SIZE_LIMIT || start + contents->length >= UINT32_MAX)
        diagnostics_fail(diagnostics, NO_LOCATION,
                         "'%s' is too large: the limit is 1 GiB a file and 4 GiB in all", name);

    static const char padding[SOURCE_PADDING];
    text_append(contents, (String){.bytes = padding, .length = SOURCE_PADDING});
    mend_line_ends(contents);
    String text = {.bytes = contents->bytes, .length = contents->length - SOURCE_PADDING};
    if (string_starts_with(text, "\xef\xbb\xbf"))
        text = (String){.bytes = text.bytes + 3, .length = text.length - 3};
    Source source = {.name = string_copy(&diagnostics->arena, string_of(name)),
                     .text = text,
                     .start = (Location)start};
    ARRAY_PUSH(&diagnostics->arena, &diagnostics->sources, source);

    if (string_starts_with(text, "\xff\xfe") || string_starts_with(text, "\xfe\xff"))
        diagnostics_fail(diagnostics, source.start, "this file is UTF-16; save it as UTF-8");
    return source;
}

Source diagnostics_add_source(Diagnostics *diagnostics, const char *name, String text)
{
    Text contents = {.arena = &diagnostics->arena};
    text_grow(&contents, text.length + SOURCE_PADDING);
    text_append(&contents, text);
    return register_source(diagnostics, name, &contents);
}

typedef struct Reading {
    FILE *file;
    Text contents;
    int error;
} Reading;

/* Stops once past the size limit. */
static void read_contents(void *argument)
{
    Reading *reading = argument;
    Text *contents = &reading->contents;
    struct stat status;
    if (fstat(fileno(reading->file), &status) == 0 && S_ISREG(status.st_mode))
        text_grow(contents, (size_t)MINIMUM(status.st_size, SOURCE_SIZE_LIMIT) + SOURCE_PADDING);

    while (!feof(reading->file) && contents->length <= SOURCE_SIZE_LIMIT) {
        if (contents->capacity - contents->length <= 1)
            text_grow(contents, READ_SIZE);
        contents->length += fread(contents->bytes + contents->length, 1,
                                  contents->capacity - contents->length - 1, reading->file);
        if (ferror(reading->file)) {
            reading->error = errno;
            return;
        }
    }
}

FileContents diagnostics_read_file(Diagnostics *diagnostics, const char *path, Location wanted_at)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    const char *name = is_standard_input ? "<stdin>" : path;
    Reading reading = {.file = is_standard_input ? stdin : fopen(path, "rb"),
                       .contents.arena = &diagnostics->arena};
    if (!reading.file)
        diagnostics_fail(diagnostics, wanted_at, "cannot read '%s': %s", name, strerror(errno));

    bool had_memory = diagnostics_guard(diagnostics, read_contents, &reading);
    if (!is_standard_input)
        (void)fclose(reading.file);
    if (!had_memory)
        diagnostics_unwind(diagnostics);
    if (reading.error)
        diagnostics_fail(diagnostics, wanted_at, "cannot read '%s': %s", name,
                         strerror(reading.error));
    return (FileContents){.name = name, .bytes = reading.contents};
}

Source diagnostics_add_file(Diagnostics *diagnostics, FileContents file)
{
    return register_source(diagnostics, file.name, &file.bytes);
}

Source diagnostics_read_source(Diagnostics *diagnostics, const char *path, Location wanted_at)
{
    return diagnostics_add_file(diagnostics, diagnostics_read_file(diagnostics, path, wanted_at));
}

const Source *diagnostics_source_at(const Diagnostics *diagnostics, Location location)
{
    ARRAY_EACH(const Source, source, &diagnostics->sources)
        if (location >= source->start && location - source->start <= source->text.length)
            return source;
    return NULL;
}

/* Counts from the last place asked for, so that asking in order takes linear time. */
SourcePosition diagnostics_position(Diagnostics *diagnostics, Location location)
{
    const Source *source = diagnostics_source_at(diagnostics, location);
    if (!source)
        return (SourcePosition){.name = ""};
    if (diagnostics_source_at(diagnostics, diagnostics->known_line_start) != source) {
        diagnostics->known_line_start = source->start;
        diagnostics->known_line = 1;
    }

    const char *text = source->text.bytes;
    const char *place = text + (location - source->start);
    const char *line = text + (diagnostics->known_line_start - source->start);
    for (; line > place; diagnostics->known_line--) {
        do
            line--;
        while (line > text && line[-1] != '\n');
    }
    for (const char *end; (end = memchr(line, '\n', (size_t)(place - line))); line = end + 1)
        diagnostics->known_line++;
    diagnostics->known_line_start = source->start + (Location)(line - text);
    return (SourcePosition){.name = source->name,
                            .line = diagnostics->known_line,
                            .column = (uint32_t)(place - line) + 1};
}

static bool is_continuation_byte(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The length of the printable UTF-8 character that starts the string, or 0. */
static size_t printable_length(String string)
{
    unsigned char lead = (unsigned char)string.bytes[0];
    if (lead < 0x80)
        return lead == '\t' || (lead >= ' ' && lead <= '~');

    size_t length = leading_zeros(~((uint64_t)lead << 56));
    if (length < 2 || length > 4 || length > string.length)
        return 0;
    uint32_t code = lead & (0x7fU >> length);
    for (size_t index = 1; index < length; index++) {
        if (!is_continuation_byte(string.bytes[index]))
            return 0;
        code = code << 6 | ((unsigned char)string.bytes[index] & 0x3f);
    }
    static const uint32_t least_printable[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least_printable[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* With `as_blanks`, writes the white space that takes up as much room. */
static void put_sanitised(Text *text, String string, bool as_blanks)
{
    while (string.length) {
        size_t length = printable_length(string);
        if (as_blanks)
            text_put_char(text, string.bytes[0] == '\t' ? '\t' : ' ');
        else
            text_append(text, length ? (String){string.bytes, length} : string_of("?"));
        string.bytes += length ? length : 1;
        string.length -= length ? length : 1;
    }
}

/* A scanner that works in place leaves a NUL after its current token, so a NUL ends a line too. */
static bool ends_line(char byte)
{
    return byte == '\n' || byte == '\r' || byte == '\0';
}

static void put_excerpt(Text *text, const char *place, uint32_t column)
{
    bool is_clipped = column - 1 > SHOWN_BEFORE_CARET;
    const char *start = place - (is_clipped ? SHOWN_BEFORE_CARET : column - 1);
    const char *end = place;
    while (!ends_line(*end) && end - place < SHOWN_AFTER_CARET)
        end++;

    text_put(text, is_clipped ? "..." : "");
    put_sanitised(text, (String){start, (size_t)(end - start)}, false);
    text_put(text, ends_line(*end) ? "\n" : "...\n");
    text_put(text, is_clipped ? "   " : "");
    put_sanitised(text, (String){start, (size_t)(place - start)}, true);
    text_put(text, "^\n");
}

static void add_message(Diagnostics *diagnostics, Severity severity, Location location,
                        const char *format, va_list arguments)
{
    static const char *const labels[] = {
        [SEVERITY_ERROR] = "error: ", [SEVERITY_WARNING] = "warning: ", [SEVERITY_NOTE] = "note: "};
    char message[MESSAGE_LENGTH_LIMIT] = "";
    int length = vsnprintf(message, sizeof message, format, arguments);

    Text *text = &diagnostics->messages;
    const Source *source = diagnostics_source_at(diagnostics, location);
    SourcePosition position = diagnostics_position(diagnostics, location);
    if (source) {
        put_sanitised(text, string_of(position.name), false);
        text_format(text, ":%u:%u: ", position.line, position.column);
    } else if (diagnostics->built_name) {
        put_sanitised(text, string_of(diagnostics->built_name), false);
        text_put(text, ": ");
        if (location)
            text_format(text, "node %u: ", location);
    }
    text_put(text, labels[severity]);
    put_sanitised(text, string_of(message), false);
    text_put(text, length < MESSAGE_LENGTH_LIMIT ? "\n" : "...\n");
    if (source)
        put_excerpt(text, source->text.bytes + (location - source->start), position.column);
    if (severity == SEVERITY_ERROR && ++diagnostics->error_count == DIAGNOSTIC_ERROR_LIMIT)
        text_put(text, "note: too many errors; stopping\n");
}

void diagnostics_report(Diagnostics *diagnostics, Severity severity, Location location,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_message(diagnostics, severity, location, format, arguments);
    va_end(arguments);
    if (severity == SEVERITY_ERROR && diagnostics->error_count >= DIAGNOSTIC_ERROR_LIMIT)
        diagnostics_unwind(diagnostics);
}

void diagnostics_fail(Diagnostics *diagnostics, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_message(diagnostics, SEVERITY_ERROR, location, format, arguments);
    va_end(arguments);
    diagnostics_unwind(diagnostics);
}

const char *diagnostics_text(Diagnostics *diagnostics)
{
    return diagnostics->out_of_memory ? OUT_OF_MEMORY_TEXT
                                      : text_string(&diagnostics->messages).bytes;
}
