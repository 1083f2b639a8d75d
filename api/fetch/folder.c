#include "api/fetch/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 128 * 1024
};

/* A link that leads outside gets the same answer as a missing file, so it reveals nothing. */
static bool fail(int cause, struct error *error)
{
    if (cause == ENOENT || cause == ENOTDIR || cause == ELOOP || cause == ENAMETOOLONG)
        return error_set(error, ERROR_NOT_FOUND,
                         "the source's path leads to no regular file inside source_root");
    return error_set(error, ERROR_SOURCE_FAILED, "the source cannot be read: %s",
                     g_strerror(cause));
}

/* The link under /proc to an open file. The caller frees it with g_free(). */
static char *proc_link(int descriptor)
{
    return g_strdup_printf("/proc/self/fd/%d", descriptor);
}

static bool lies_beneath(int file, int folder)
{
    g_autofree char *file_link = proc_link(file);
    g_autofree char *folder_link = proc_link(folder);
    g_autofree char *file_path = g_file_read_link(file_link, NULL);
    g_autofree char *folder_path = g_file_read_link(folder_link, NULL);
    return file_path && folder_path && path_beneath(file_path, folder_path);
}

/*
 * Opens a regular file beneath the root, or returns -1 with errno set. O_PATH finds the file
 * without opening a device or a pipe, and the kernel then says where that very file is, so a link
 * that changes meanwhile cannot deceive the check. openat2() would do all this in one call, but
 * systemd's sandbox forbids it.
 */
static int open_beneath(int root, const char *path, struct stat *status)
{
    const int found = openat(root, path, O_PATH | O_CLOEXEC);
    if (found < 0)
        return -1;
    g_autofree char *link = proc_link(found);
    const bool allowed =
        fstat(found, status) == 0 && S_ISREG(status->st_mode) && lies_beneath(found, root);
    const int file = allowed ? open(link, O_RDONLY | O_CLOEXEC) : -1;
    const int cause = allowed ? errno : ENOENT;
    close(found);
    errno = cause;
    return file;
}

static bool read_body(struct fetch *fetch, int file, size_t size)
{
    uint8_t piece[PIECE_BYTES];
    if (!fetch_begin_body(fetch, size))
        return false;
    while (size > 0) {
        const ssize_t count = read(file, piece, min_size(size, sizeof piece));
        if (count <= 0)
            return fail(count < 0 ? errno : ENODATA, &fetch->job->error);
        if (!fetch_append(fetch, piece, (size_t)count) || !fetch_may_go_on(fetch))
            return false;
        size -= (size_t)count;
    }
    return true;
}

static bool read_from(struct fetch *fetch, int root)
{
    struct stat status;
    const int file = open_beneath(root, fetch->location.target, &status);
    if (file < 0)
        return fail(errno, &fetch->job->error);

    /* Without the inode's number, so that replicas with copies of the folder agree. */
    snprintf(fetch->version, sizeof fetch->version, "%jx.%lx-%jx", (uintmax_t)status.st_mtim.tv_sec,
             (unsigned long)status.st_mtim.tv_nsec, (uintmax_t)status.st_size);
    fetch->modified_at = status.st_mtim.tv_sec;
    const bool ok = !fetch->needs_body(fetch) || read_body(fetch, file, (size_t)status.st_size);
    close(file);
    return ok;
}

bool folder_read(struct fetch *fetch)
{
    if (!fetch_may_go_on(fetch))
        return false;
    /* The root is opened each time, because it may be a link that a deployment switches. */
    const int root = open(fetch->sources->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return error_set(&fetch->job->error, ERROR_SOURCE_FAILED,
                         "source_root cannot be opened: %s", g_strerror(errno));
    const bool ok = read_from(fetch, root);
    close(root);
    return ok;
}
