/* Preloaded into every process of the user's build. It appends each command that may be a compiler or an archiver to
 * $HOTLOOP_COMMANDS, however the build names it.
 *
 * Fields end in a zero byte: the number of words, the folder, and each word followed by the text of the response file
 * that it names, if any. Builds delete those files at once. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int may_be_tool(const char *command) {
    static const char *const PARTS[] = {"cc", "CC", "++", "cxx", "clang", "icx", "icpx", "ar"};
    for (size_t i = 0; i < sizeof PARTS / sizeof *PARTS; i++)
        if (strstr(basename(command), PARTS[i])) return 1;
    return 0;
}

static void copy_text(const char *path, FILE *to) {
    FILE *from = fopen(path, "re");
    if (!from) return;
    for (int byte; (byte = getc(from)) > 0;) putc(byte, to);
    fclose(from);
}

/* glibc hands constructors the arguments of `main`. */
__attribute__((constructor)) static void record(int count, char **words) {
    const char *log = getenv("HOTLOOP_COMMANDS");
    char folder[PATH_MAX], *text;
    size_t size;
    if (!log || count < 1 || !may_be_tool(words[0]) || !getcwd(folder, sizeof folder)) return;
    FILE *fields = open_memstream(&text, &size);
    if (!fields) return;
    fprintf(fields, "%d%c%s%c", count, 0, folder, 0);
    for (int i = 0; i < count; i++) {
        fprintf(fields, "%s%c", words[i], 0);
        if (words[i][0] == '@') copy_text(words[i] + 1, fields);
        putc(0, fields);
    }
    fclose(fields);
    /* One write, so that the records of a parallel build do not mix. */
    int file = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file >= 0 && write(file, text, size) < 0) perror(log);
    if (file >= 0) close(file);
    free(text);
}
