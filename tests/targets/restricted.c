// Runs a command with fewer rights.
//
//   restricted [--user] [--no-perf | --no-perf-access] COMMAND...
//
// --user becomes nobody if this is root. The other two make perf_event_open fail, with EPERM as in a
// container or with EACCES as under a strict kernel.perf_event_paranoid.

#define _GNU_SOURCE
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { Nobody = 65534 };

static int becomeNobody(void)
{
    return geteuid() == 0 && (setgroups(0, NULL) != 0 || setgid(Nobody) != 0 || setuid(Nobody) != 0);
}

static int refusePerf(unsigned error)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0;
}

int main(int argc, char** argv)
{
    int next = 1;
    int hasFailed = 0;
    for (; next < argc && argv[next][0] == '-' && !hasFailed; ++next) {
        if (strcmp(argv[next], "--user") == 0)
            hasFailed = becomeNobody();
        else
            hasFailed = refusePerf(strcmp(argv[next], "--no-perf") == 0 ? EPERM : EACCES);
    }
    if (!hasFailed && next < argc)
        execvp(argv[next], argv + next);
    perror("restricted");
    return 99;
}
