#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "codec/sandbox/confine.h"
#include "codec/sandbox/protocol.h"

static const int harmless_calls[] = {
    SCMP_SYS(brk),
    SCMP_SYS(clock_gettime),
    SCMP_SYS(clock_nanosleep),
    SCMP_SYS(close),
    SCMP_SYS(exit),
    SCMP_SYS(exit_group),
    SCMP_SYS(futex),
    SCMP_SYS(getpid),
    SCMP_SYS(getrandom),
    SCMP_SYS(gettid),
    SCMP_SYS(madvise),
    SCMP_SYS(mremap),
    SCMP_SYS(munmap),
    SCMP_SYS(restart_syscall),
    SCMP_SYS(rseq),
    SCMP_SYS(rt_sigaction),
    SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn),
    SCMP_SYS(sched_getaffinity),
    SCMP_SYS(sched_yield),
    SCMP_SYS(set_robust_list),
    SCMP_SYS(sigaltstack),
};

struct rule {
    int call;
    struct scmp_arg_cmp condition;
};

/* Returns 0 or a negative errno, as libseccomp does. */
static int add_rules(scmp_filter_ctx filter)
{
    const struct rule rules[] = {
        {SCMP_SYS(recvmsg), SCMP_A0(SCMP_CMP_EQ, ORDER_SOCKET)},
        {SCMP_SYS(sendto), SCMP_A0(SCMP_CMP_EQ, REPORT_SOCKET)},
        {SCMP_SYS(mmap), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0)},
        {SCMP_SYS(mprotect), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0)},
        /* Some decoders use threads. */
        {SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)},
        /* For abort(). */
        {SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid())},
#if SANITIZED
        {SCMP_SYS(write), SCMP_A0(SCMP_CMP_EQ, STDERR_FILENO)},
        {SCMP_SYS(prlimit64), SCMP_A2(SCMP_CMP_EQ, 0)},
#endif
    };
    /* A filter cannot see clone3's flags. This answer makes glibc use clone. */
    int failure = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
    for (size_t i = 0; !failure && i < COUNT_OF(harmless_calls); i++)
        failure = seccomp_rule_add(filter, SCMP_ACT_ALLOW, harmless_calls[i], 0);
    for (size_t i = 0; !failure && i < COUNT_OF(rules); i++)
        failure = seccomp_rule_add(filter, SCMP_ACT_ALLOW, rules[i].call, 1, rules[i].condition);
    return failure;
}

bool sandbox_enter(struct error *error)
{
    /* A core dump would hold an upload, and a hung helper must not outlive the daemon. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    if (!SANITIZED)
        close(STDERR_FILENO);

    /* Other calls fail and do not kill: libraries ask for things they can spare, such as /sys. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int failure = filter ? add_rules(filter) : -ENOMEM;
    if (!failure)
        failure = seccomp_load(filter);
    seccomp_release(filter);
    return !failure || error_set(error, ERROR_INTERNAL, "seccomp failed: %s", strerror(-failure));
}
