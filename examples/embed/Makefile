# Builds against an installed isel. If pkg-config cannot find that, set PKG_CONFIG_PATH.
PKG_CONFIG ?= pkg-config
ISEL_GEN ?= $(shell $(PKG_CONFIG) --variable=isel_gen isel)

# A program that loads no description at run time needs only the package `isel`.
ISEL_CFLAGS = $(shell $(PKG_CONFIG) --cflags isel-gen)
ISEL_LIBS = $(shell $(PKG_CONFIG) --libs isel-gen)

embed: embed.c toy.c
	$(CC) $(ISEL_CFLAGS) $(CFLAGS) $(LDFLAGS) embed.c toy.c $(ISEL_LIBS) -o $@

toy.c: toy.tdesc
	$(ISEL_GEN) toy.tdesc -o $@

.PHONY: clean
clean:
	rm -f embed toy.c
