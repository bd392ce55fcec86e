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
scratch_folders =
bin_PROGRAMS =
noinst_LTLIBRARIES = libisel-core.la libisel-gen.la
BUILT_SOURCES = $(core_generated) $(generator_generated)
CLEANFILES = $(core_generated) $(generator_generated)
EXTRA_DIST = $(grammars) LICENSE README.md setup.sh docs tdesc/prelude

# The runtime and the passes, with no targets.
libisel_core_la_SOURCES = $(core_sources)
nodist_libisel_core_la_SOURCES = $(core_generated)
libisel_core_la_LIBADD = -lm

# The description language and the generator. Link libisel-core.la after it.
libisel_gen_la_SOURCES = $(generator_sources)
nodist_libisel_gen_la_SOURCES = $(generator_generated)

# Whole folders, so that no list of their files has to be kept.
descriptions = $(patsubst $(srcdir)/%,%,$(shell find $(srcdir)/targets -name '*.tdesc'))
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkgdatadir)/prelude' '$(DESTDIR)$(docdir)'
	$(INSTALL_DATA) $(srcdir)/tdesc/prelude/*.tdesc '$(DESTDIR)$(pkgdatadir)/prelude'
	$(INSTALL_DATA) $(srcdir)/LICENSE $(srcdir)/docs/*.md '$(DESTDIR)$(docdir)'
	for file in $(descriptions); do \
	    $(MKDIR_P) '$(DESTDIR)$(pkgdatadir)'/$${file%/*} && \
	    $(INSTALL_DATA) $(srcdir)/$$file '$(DESTDIR)$(pkgdatadir)'/$$file || exit; \
	done

uninstall-local:
	rm -f $(foreach file,$(descriptions),'$(DESTDIR)$(pkgdatadir)/$(file)')
	rm -f $(foreach file,$(notdir $(wildcard $(srcdir)/tdesc/prelude/*.tdesc)),\
	    '$(DESTDIR)$(pkgdatadir)/prelude/$(file)')
	rm -f $(foreach file,LICENSE $(notdir $(wildcard $(srcdir)/docs/*.md)),\
	    '$(DESTDIR)$(docdir)/$(file)')

# Of isel's own folders, those that are now empty.
uninstall-hook:
	for folder in '$(pkgdatadir)' '$(docdir)' '$(pkgincludedir)'; do \
	    test ! -d '$(DESTDIR)'"$$folder" || find '$(DESTDIR)'"$$folder" -type d -empty -delete; \
	done

clean-local:
	rm -rf $(scratch_folders)

%.c %.h: %.y
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(BISON) -Wall --defines=$*.h -o $*.c $<

%.c %.h: %.l
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FLEX) $(scanner_flags) --header-file=$*.h -o $*.c $<

# BUILT_SOURCES serves only `all`, `check` and `install`.
$(libisel_core_la_OBJECTS): | $(core_generated)
$(libisel_gen_la_OBJECTS): | $(generator_generated)

.DELETE_ON_ERROR:
.PRECIOUS: test-suite.log

include runtime/runtime.am
include passes/passes.am
include tdesc/tdesc.am
include gen/gen.am
include api/api.am
include targets/targets.am
include tools/tools.am
include gen/prove/prove.am
include examples/examples.am
include tests/tests.am
