/* A regular file is written beside its destination and renamed over it. Anything else, such as a
 * device or a pipe, has no contents to keep and must not be replaced, so it is written in place. */
#include "tools/output.h"

#include "runtime/support/diagnostic.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINK_LIMIT = 40, NEW_FILE_MODE = 0666, PERMISSION_BITS = 0777 };

/* The functions that return an int yield 0 or an `errno`. */
static int write_all(int descriptor, String contents)
{
    while (contents.length) {
        ssize_t written = write(descriptor, contents.bytes, contents.length);
        if (written < 0)
            return errno;
        contents.bytes += written;
        contents.length -= (size_t)written;
    }
    return 0;
}

static int write_and_close(int descriptor, String contents)
{
    int error = write_all(descriptor, contents);
    return close(descriptor) != 0 && !error ? errno : error;
}

static char *path_beside(Arena *arena, const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return string_format(arena, "%.*s%s", slash ? (int)(slash - path) + 1 : 0, path, name);
}

/* Unlike realpath, follows a link to a file that does not exist yet. */
static const char *follow_links(Arena *arena, const char *path)
{
    for (unsigned count = 0; count < LINK_LIMIT; count++) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target - 1);
        if (length <= 0)
            break;
        target[length] = '\0';
        path = path_beside(arena, target[0] == '/' ? "" : path, target);
    }
    return path;
}

static int replace_file(Arena *arena, const char *path, mode_t mode, String contents)
{
    path = follow_links(arena, path);
    char *temporary = path_beside(arena, path, ".isel-XXXXXX");
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return errno;
    /* Some file systems have no modes, and the contents are what matters. */
    (void)fchmod(descriptor, mode);
    int error = write_and_close(descriptor, contents);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        (void)unlink(temporary);
    return error;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return NEW_FILE_MODE & ~mask;
}

static bool is_standard_output(const struct stat *status)
{
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == status->st_dev &&
           standard.st_ino == status->st_ino;
}

static int write_path(Arena *arena, const char *path, String contents)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT ? replace_file(arena, path, new_file_mode(), contents) : errno;
    if (is_standard_output(&status))
        return write_all(STDOUT_FILENO, contents);
    if (access(path, W_OK) != 0)
        return errno;
    if (S_ISREG(status.st_mode))
        return replace_file(arena, path, status.st_mode & PERMISSION_BITS, contents);
    int descriptor = open(path, O_WRONLY);
    return descriptor < 0 ? errno : write_and_close(descriptor, contents);
}

void output_write(Arena *arena, const char *path, String contents)
{
    if (arena->diagnostics->error_count)
        diagnostics_unwind(arena->diagnostics);
    bool is_dash = strcmp(path, "-") == 0;
    int error = is_dash ? write_all(STDOUT_FILENO, contents) : write_path(arena, path, contents);
    if (error)
        diagnostics_fail(arena->diagnostics, NO_LOCATION, "cannot write '%s': %s",
                         is_dash ? "<stdout>" : path, strerror(error));
}
