# One Makefile for the whole tree, with a fragment for each folder. It needs GNU make.

ACLOCAL_AMFLAGS = -I build-aux/m4
AM_CPPFLAGS = -I$(top_builddir) -I$(top_srcdir) -D_XOPEN_SOURCE=700
AM_CFLAGS = -std=c11 -fvisibility=hidden -Wall -Wextra

# What the fragments add to.
core_sources =
core_generated =
generator_sources =
generator_generated =
grammars =
bin_PROGRAMS =
noinst_LTLIBRARIES = libisel-core.la libisel-gen.la
BUILT_SOURCES = $(core_generated) $(generator_generated)
CLEANFILES = $(core_generated) $(generator_generated)
EXTRA_DIST = $(grammars)

# The runtime and the passes, with no targets.
libisel_core_la_SOURCES = $(core_sources)
nodist_libisel_core_la_SOURCES = $(core_generated)
libisel_core_la_LIBADD = -lm

# The description language and the generator. Link libisel-core.la after it.
libisel_gen_la_SOURCES = $(generator_sources)
nodist_libisel_gen_la_SOURCES = $(generator_generated)

%.c %.h: %.y
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(BISON) -Wall --defines=$*.h -o $*.c $<

%.c %.h: %.l
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FLEX) $(scanner_flags) --header-file=$*.h -o $*.c $<

.DELETE_ON_ERROR:

include runtime/runtime.am
include passes/passes.am
include tdesc/tdesc.am
include gen/gen.am
include targets/targets.am
include tools/tools.am
include tests/tests.am
