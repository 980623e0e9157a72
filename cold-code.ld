/*
 * Moves the code that the server never or seldom runs behind the code that it does.
 *
 * Most of the server's resident memory is pages of its binary, and Linux maps a page's neighbours along with it. So
 * code that lies among the server's is resident too. Each function has a section that is named after its path, and
 * each line here gathers some of those. A pattern that no longer matches costs memory, and changes nothing else.
 *
 * In a section's name, each part of a path follows its length, so `?` stands for one digit. In the name of a trait's
 * method, `::` is written `..`.
 */
SECTIONS {
  .text.cold : {
    /* These run for long lists, for diagnostics, or only in some installations. */
    *(.text.*core?slice?sort*)
    *(.text.*core..fmt..Debug*)
    *(.text.*wicket?rules?gardener*)
    *(.text._ZN2h2* .text.*h2..*)
    *(.text.*regex_automata* .text.*regex_syntax* .text.*aho_corasick*)
    *(.text.*jsonpath_rust* .text._ZN4pest*)
    *(.text.*gimli* .text.*addr2line* .text.*rustc_demangle* .text.*miniz_oxide*)

    /* These are the other commands, and their libraries. */
    *(.text.*wicket?cli?check* .text.*wicket?cli?input* .text.*wicket?cli?report* .text.*wicket?engine?pairing*)
    *(.text.*wicket?cli?scan* .text.*wicket?cli?manifests*)
    *(.text.*annotate_snippets* .text.*clap_complete* .text.*indicatif* .text._ZN7similar*)
    *(.text.*quick_junit* .text.*quick_xml* .text.*globset* .text.*walkdir* .text.*serde_saphyr?ser*)

    /* This is the family `kubernetes`, with its CEL and its schemas. */
    *(.text.*wicket?rules??kubernetes* .text.*wicket..rules..kubernetes*)
    *(.text._ZN3cel* .text.*$cel..* .text.*antlr4rust* .text.*kube_cel*)
    *(.text.*schemars*)
  }
} INSERT AFTER .text;
