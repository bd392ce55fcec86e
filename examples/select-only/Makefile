# Builds against an installed isel. If pkg-config cannot find that, set PKG_CONFIG_PATH.
PKG_CONFIG ?= pkg-config
ISEL_GEN ?= $(shell $(PKG_CONFIG) --variable=isel_gen isel)
ISEL_CFLAGS = $(shell $(PKG_CONFIG) --cflags isel)
ISEL_LIBS = $(shell $(PKG_CONFIG) --libs isel)

select-only: select-only.c tiny.c tiny.h
	$(CC) $(ISEL_CFLAGS) $(CFLAGS) $(LDFLAGS) select-only.c tiny.c $(ISEL_LIBS) -o $@

tiny.c: tiny.tdesc
	$(ISEL_GEN) tiny.tdesc -o $@

tiny.h: tiny.tdesc
	$(ISEL_GEN) --emit=header tiny.tdesc -o $@

.PHONY: clean
clean:
	rm -f select-only tiny.c tiny.h
