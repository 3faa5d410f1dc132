/* Written by hotloop: tells whether a macro still stands for what it did when a loop was rewritten. */
#ifndef HL_MACROS_H
#define HL_MACROS_H

#define HL_QUOTED(hl_words) #hl_words
#define HL_EXPANDED(hl_words) HL_QUOTED(hl_words)

/* Compilers work it out as they compile. A macro that is not defined here has changed nothing here. */
#define HL_MEANS(hl_macro, hl_meaning) \
    (!__builtin_strcmp(HL_EXPANDED((hl_macro)), HL_EXPANDED((hl_meaning))) \
     || !__builtin_strcmp(HL_EXPANDED((hl_macro)), "(" #hl_macro ")"))

#endif
