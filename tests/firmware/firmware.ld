/* The MPS2 board: code at 0, and RAM farther away than a `bl` reaches. */
MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 256K
    RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 64K
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : ALIGN(4) { data_start = .; *(.in_ram) *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    data_source = LOADADDR(.data);
    .bss : { *(.bss*) } > RAM
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
