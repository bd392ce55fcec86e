/* A whole compiler for the target whose tables are linked in: IR on standard input, and assembly on
 * standard output. */
#include <isel.h>

#include <stdio.h>
#include <stdlib.h>

#ifndef TABLES
#define TABLES isel_tables_mine
#endif

extern const isel_target TABLES;

/* NULL if it cannot be read. */
static char *read_all(FILE *file, size_t *length)
{
    char *text = NULL;
    *length = 0;
    for (size_t room = BUFSIZ; !feof(file); room *= 2) {
        char *larger = ferror(file) ? NULL : realloc(text, room);
        if (!larger) {
            free(text);
            return NULL;
        }
        text = larger;
        *length += fread(text + *length, 1, room - *length, file);
    }
    return text;
}

int main(void)
{
    size_t length = 0;
    char *text = read_all(stdin, &length);
    isel_context *context = text ? isel_context_create() : NULL;
    if (!context) {
        perror("cannot read the input");
        free(text);
        return EXIT_FAILURE;
    }
    int status = EXIT_FAILURE;
    if (isel_add_target(context, &TABLES) != ISEL_OK ||
        isel_compile(context, "<stdin>", text, length) != ISEL_OK)
        (void)fputs(isel_diagnostics(context), stderr);
    else if (fputs(isel_assembly(context, NULL), stdout) == EOF || fflush(stdout) == EOF)
        perror("cannot write the output");
    else
        status = EXIT_SUCCESS;
    isel_context_destroy(context);
    free(text);
    return status;
}
