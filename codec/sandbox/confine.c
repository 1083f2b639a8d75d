#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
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

/* Landlock decides which files those are that a document's helper can open. */
static const int reading_calls[] = {
    SCMP_SYS(access), SCMP_SYS(faccessat),  SCMP_SYS(fstat),   SCMP_SYS(lseek),
    SCMP_SYS(read),   SCMP_SYS(newfstatat), SCMP_SYS(pread64),
};

struct rule {
    int call;
    struct scmp_arg_cmp condition;
};

/* These return 0 or a negative errno, as libseccomp does. */
static int allow(scmp_filter_ctx filter, const int *calls, size_t count)
{
    int failure = 0;
    for (size_t i = 0; !failure && i < count; i++)
        failure = seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
    return failure;
}

static int add_common_rules(scmp_filter_ctx filter)
{
    const struct rule rules[] = {
        {SCMP_SYS(recvmsg), SCMP_A0(SCMP_CMP_EQ, ORDER_SOCKET)},
        {SCMP_SYS(sendto), SCMP_A0(SCMP_CMP_EQ, REPORT_SOCKET)},
        {SCMP_SYS(mmap), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0)},
        {SCMP_SYS(mprotect), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0)},
        /* Some decoders use threads. */
        {SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)},
#if SANITIZED
        {SCMP_SYS(write), SCMP_A0(SCMP_CMP_EQ, STDERR_FILENO)},
        {SCMP_SYS(prlimit64), SCMP_A2(SCMP_CMP_EQ, 0)},
#endif
    };
    /* A filter cannot see clone3's flags. This answer makes glibc use clone. */
    int failure = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
    for (size_t i = 0; !failure && i < COUNT_OF(rules); i++)
        failure = seccomp_rule_add(filter, SCMP_ACT_ALLOW, rules[i].call, 1, rules[i].condition);
    return failure ?: allow(filter, harmless_calls, COUNT_OF(harmless_calls));
}

/* Without this, abort() ends the process by another signal. */
static int allow_abort(scmp_filter_ctx filter)
{
    return seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1,
                            SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid()));
}

static int allow_reading(scmp_filter_ctx filter)
{
    const scmp_datum_t more_than_reading = O_ACCMODE | O_CREAT | O_TRUNC | O_PATH | O_DIRECTORY;
    return seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
                            SCMP_A2(SCMP_CMP_MASKED_EQ, more_than_reading, O_RDONLY))
               ?: allow(filter, reading_calls, COUNT_OF(reading_calls));
}

static bool seccomp_failed(struct error *error, int cause)
{
    return error_set(error, ERROR_INTERNAL, "seccomp failed: %s", strerror(cause));
}

static int export_filter(scmp_filter_ctx rules, struct filter *filter)
{
    const int file = memfd_create("filter", MFD_CLOEXEC);
    if (file < 0)
        return -errno;
    const int failure = seccomp_export_bpf(rules, file);
    const ssize_t size = pread(file, filter->code, sizeof filter->code, 0);
    close(file);
    filter->length = (unsigned short)(size / (ssize_t)sizeof *filter->code);
    return failure ?: size > 0 && size < (ssize_t)sizeof filter->code ? 0 : -E2BIG;
}

static bool make_filter(struct filter *filter, int (*add_own_rules)(scmp_filter_ctx),
                        struct error *error)
{
    /* Other calls fail and do not kill: libraries ask for things they can spare, such as /sys. */
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    const int failure =
        !rules ? -ENOMEM
               : add_common_rules(rules) ?: add_own_rules(rules) ?: export_filter(rules, filter);
    seccomp_release(rules);
    return !failure || seccomp_failed(error, -failure);
}

bool filter_for_documents(struct filter *filter, struct error *error)
{
    return make_filter(filter, allow_reading, error);
}

bool sandbox_enter_with(const struct filter *filter, struct error *error)
{
    /* A core dump would hold an upload, and a hung helper must not outlive the daemon. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    if (!SANITIZED)
        close(STDERR_FILENO);

    const struct sock_fprog program = {filter->length, (struct sock_filter *)filter->code};
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) ||
           seccomp_failed(error, errno);
}

bool sandbox_enter(struct error *error)
{
    struct filter filter = {0};
    return make_filter(&filter, allow_abort, error) && sandbox_enter_with(&filter, error);
}
