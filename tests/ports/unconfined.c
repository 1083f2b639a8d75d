/* Tells the helpers that they are confined, where an emulator cannot confine them. See `arm`. */
#include <fcntl.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_prctl(int option, long a, long b, long c, long d);
int __real_prlimit(int pid, int resource, const struct rlimit *wanted, struct rlimit *old);
long __real_syscall(long call, long a, long b, long c, long d, long e, long f);

int __wrap_prctl(int option, long a, long b, long c, long d)
{
    return option == PR_SET_SECCOMP ? 0 : __real_prctl(option, a, b, c, d);
}

/* The emulator's own memory would count against a limit on address space. */
int __wrap_prlimit(int pid, int resource, const struct rlimit *wanted, struct rlimit *old)
{
    return __real_prlimit(pid, resource, resource == RLIMIT_AS ? NULL : wanted, old);
}

long __wrap_syscall(long call, long a, long b, long c, long d, long e, long f)
{
    if (call == SYS_landlock_create_ruleset)
        return open("/dev/null", O_RDONLY);
    if (call == SYS_landlock_add_rule || call == SYS_landlock_restrict_self)
        return 0;
    return __real_syscall(call, a, b, c, d, e, f);
}
/* NOLINTEND(bugprone-reserved-identifier) */
