#include <sys/stat.h>

#include <cstdio>
#include <fstream>
#include <iostream>

static int first_number(const char *path) {
    int number = -1;
    std::ifstream(path) >> number;
    return number;
}

int main(int, char **argv) {
    int typed = -1;
    std::cin >> typed;
    std::printf("%s %d %d %d %d", argv[0], first_number("data/small.txt"), first_number("large.txt"),
                first_number("../outside.txt"), typed);
    std::ofstream(argv[1]) << "new";
    std::ofstream("log.txt", std::ios::app) << "more";
    std::fputs("more", std::fopen(FIXED, "a"));
    if (mkdir("out", 0777) != 0) return 1;
    std::ofstream("out/draft.txt") << "new";
    return std::rename("out/draft.txt", "out/result.txt") || std::remove("doomed.txt") ||
           first_number("doomed.txt") != -1;
}
