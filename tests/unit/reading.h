/* Fills the fixture's module from text. */
#ifndef ISEL_TESTS_READING_H
#define ISEL_TESTS_READING_H

#include "runtime/ir/printer.h"
#include "runtime/ir/reader.h"
#include "runtime/ir/verifier.h"
#include "tests/unit/fixture.h"

#define IN_BODY(text) "define void @f(i32 %a, ptr %p, float %x) {\n" text "\nret void\n}\n"

static inline void read_latest_source(void *argument)
{
    Fixture *fixture = argument;
    module_read(&fixture->module, ARRAY_LAST(&fixture->diagnostics.sources), NULL, NULL);
    module_verify(&fixture->module, &fixture->arena);
}

/* Forgets the module and the messages so far. The text is called "in.ll". */
static inline bool read_and_verify(Fixture *fixture, String text)
{
    module_free(&fixture->module);
    diagnostics_free(&fixture->diagnostics);
    diagnostics_initialise(&fixture->diagnostics);
    module_initialise(&fixture->module, &fixture->diagnostics);
    diagnostics_add_source(&fixture->diagnostics, "in.ll", text);
    return diagnostics_guard(&fixture->diagnostics, read_latest_source, fixture);
}

#endif
