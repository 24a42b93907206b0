/* Puts code right after the program headers, so that they cannot grow. */
SECTIONS {
    . = SIZEOF_HEADERS;
    .init : { KEEP(*(.init)) }
    .text : { *(.text .text.*) }
    .gnu.hash : { *(.gnu.hash) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .rela.plt : { *(.rela.plt) }
    . = ALIGN(4096) + (. & 4095);
    .dynamic : { *(.dynamic) }
    .data : { *(.data .data.*) }
}
