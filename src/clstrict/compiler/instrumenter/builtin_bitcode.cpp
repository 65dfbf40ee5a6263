// Embeds the bitcode that the build compiles from builtins/. builtin_library.cpp declares the
// symbols.
asm(".pushsection .rodata\n"
    ".balign 8\n"
    ".globl clstrict_builtin_bitcode, clstrict_builtin_bitcode_size\n"
    "clstrict_builtin_bitcode_size: .quad 1f - clstrict_builtin_bitcode\n"
    "clstrict_builtin_bitcode: .incbin \"" CLSTRICT_BUILTIN_BITCODE_PATH
    "\"\n"
    "1: .popsection");
