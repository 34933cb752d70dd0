/* Preloaded into dutprof, stops it just after journal record number PAUSE_AT is on disk. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void spare_the_children(void)
{
    unsetenv("LD_PRELOAD");
}

int fdatasync(int fd)
{
    static long records;
    int result = (int)syscall(SYS_fdatasync, fd);
    char link[64];
    char path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const char *wanted = getenv("PAUSE_AT");
    if (wanted && readlink(link, path, sizeof path - 1) > 0 && strstr(path, "journal.jsonl") &&
        ++records == atol(wanted))
        raise(SIGSTOP);
    return result;
}
