/* Limits are read from made-up cgroup folders, laid out as systemd and Docker do. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>

#include "engine/machine.h"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* `files` are pairs of a path and its text, up to NULL. The file "self" has the membership. */
static void check_limits(const char *const *files, double cores, double memory)
{
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        assert_true(g_file_set_contents_full(path, files[1], -1, 0, 0600, NULL));
    }
    g_autofree char *membership = g_build_filename(root, "self", NULL);
    const struct cgroup_limits limits = cgroup_limits(membership, root);
    nftw(root, remove_entry, 8, FTW_DEPTH);
    assert_true(limits.cores == cores);
    assert_true(limits.memory == memory);
}

static void follows_the_tightest_of_version_2(void **state)
{
    (void)state;
    /* clang-format off */
    const char *const files[] = {
        "self", "0::/slice/service\n",
        "slice/cpu.max", "150000 100000\n",
        "slice/memory.max", "9000\n",
        "slice/service/cpu.max", "max 100000\n",
        "slice/service/memory.max", "5000\n",
        "other/memory.max", "1000\n", NULL};
    /* clang-format on */
    check_limits(files, 1.5, 5000);
}

static void follows_the_tightest_of_version_1(void **state)
{
    (void)state;
    /* clang-format off */
    const char *const files[] = {
        "self", "5:memory:/slice/service\n4:cpu,cpuacct:/slice\n1:name=systemd:/a:b\n0::/slice\n",
        "memory/memory.limit_in_bytes", "9223372036854771712\n",
        "memory/slice/memory.limit_in_bytes", "5000\n",
        "memory/slice/service/memory.limit_in_bytes", "9000\n",
        "cpu,cpuacct/cpu.cfs_quota_us", "-1\n",
        "cpu,cpuacct/cpu.cfs_period_us", "100000\n",
        "cpu,cpuacct/slice/cpu.cfs_quota_us", "150000\n",
        "cpu,cpuacct/slice/cpu.cfs_period_us", "50000\n", NULL};
    /* clang-format on */
    check_limits(files, 3, 5000);
}

static void finds_a_containers_group_at_the_root(void **state)
{
    (void)state;
    const char *const files[] = {"self", "5:memory:/docker/0123\n", "memory/memory.limit_in_bytes",
                                 "5000\n", NULL};
    check_limits(files, INFINITY, 5000);
}

static void has_no_limit_without_cgroups(void **state)
{
    (void)state;
    check_limits((const char *const[]){NULL}, INFINITY, INFINITY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(follows_the_tightest_of_version_2),
                                       cmocka_unit_test(follows_the_tightest_of_version_1),
                                       cmocka_unit_test(finds_a_containers_group_at_the_root),
                                       cmocka_unit_test(has_no_limit_without_cgroups)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
