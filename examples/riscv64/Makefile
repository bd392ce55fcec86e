# Builds against an installed isel. If pkg-config cannot find that, set PKG_CONFIG_PATH.
PKG_CONFIG ?= pkg-config
ISEL_GEN ?= $(shell $(PKG_CONFIG) --variable=isel_gen isel)
ISEL_CFLAGS = $(shell $(PKG_CONFIG) --cflags isel)
ISEL_LIBS = $(shell $(PKG_CONFIG) --libs isel)

riscv64: compile.c tables.c
	$(CC) $(ISEL_CFLAGS) -DTABLES=isel_tables_$@ $(CFLAGS) $(LDFLAGS) $^ $(ISEL_LIBS) -o $@

tables.c: riscv64.tdesc
	$(ISEL_GEN) $< -o $@ -MF tables.d

-include tables.d

.PHONY: clean
clean:
	rm -f riscv64 tables.c tables.d
