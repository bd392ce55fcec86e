/* Source files, places in them, and the messages that point there.
 *
 * An error that the caller can work past is reported; any other fails, which unwinds to the
 * innermost diagnostics_guard. */
#ifndef ISEL_SUPPORT_DIAGNOSTIC_H
#define ISEL_SUPPORT_DIAGNOSTIC_H

#include "runtime/support/text.h"

#include <setjmp.h>

/* A byte of one of the sources: the source's `start` plus the byte's offset. */
typedef uint32_t Location;
enum { NO_LOCATION = 0 };

typedef struct Source {
    const char *name;
    String text;
    Location start;
} Source;

typedef enum Severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

/* Must not move once initialised. */
struct Diagnostics {
    Arena arena;
    ARRAY(Source) sources;
    Text messages;
    uint32_t error_count;
    bool out_of_memory;
    jmp_buf *guard;
    Location known_line_start; /* of the last position asked for */
    uint32_t known_line;
    const char *built_name; /* of IR that has no source; its locations are its builder's own ids */
};

enum { DIAGNOSTIC_ERROR_LIMIT = 20, SOURCE_PADDING = 16 };
#define OUT_OF_MEMORY_TEXT "error: out of memory\n"

void diagnostics_initialise(Diagnostics *diagnostics);
void diagnostics_free(Diagnostics *diagnostics);

/* Runs `work`, and returns whether it finished with no new error. Guards nest. */
bool diagnostics_guard(Diagnostics *diagnostics, void (*work)(void *), void *argument);

/* Copies the text, less a byte-order mark, and follows it with SOURCE_PADDING NULs, so that it can
 * be scanned in place, a word at a time. If its first line ends in a lone CR, every lone CR becomes
 * LF. */
Source diagnostics_add_source(Diagnostics *diagnostics, const char *name, String text);

/* The same for a file's contents; "-" is standard input. Fails at `wanted_at` if unreadable. */
Source diagnostics_read_source(Diagnostics *diagnostics, const char *path, Location wanted_at);

/* Its two halves, for a reader that must see the bytes first. */
typedef struct FileContents {
    const char *name;
    Text bytes;
} FileContents;

FileContents diagnostics_read_file(Diagnostics *diagnostics, const char *path, Location wanted_at);
Source diagnostics_add_file(Diagnostics *diagnostics, FileContents file);

/* NULL if there is none. */
const Source *diagnostics_source_at(const Diagnostics *diagnostics, Location location);

typedef struct SourcePosition {
    const char *name;
    uint32_t line;
    uint32_t column;
} SourcePosition;

SourcePosition diagnostics_position(Diagnostics *diagnostics, Location location);

/* Adds "file:line:column: error: message", the line and a caret. Unwinds at the error limit. */
void diagnostics_report(Diagnostics *diagnostics, Severity severity, Location location,
                        const char *format, ...) PRINTF_LIKE(4);

_Noreturn void diagnostics_fail(Diagnostics *diagnostics, Location location, const char *format,
                                ...) PRINTF_LIKE(3);
_Noreturn void diagnostics_fail_out_of_memory(Diagnostics *diagnostics);

/* Fails with an error that has already been reported. */
_Noreturn void diagnostics_unwind(Diagnostics *diagnostics);

/* Every message so far. */
const char *diagnostics_text(Diagnostics *diagnostics);

#endif
