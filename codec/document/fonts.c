#include "codec/document/fonts.h"

#include <errno.h>
#include <fcntl.h>
#include <fontconfig/fontconfig.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "codec/document/document.h"

void fonts_list(void)
{
    FcInit();
    FcConfigSetRescanInterval(NULL, 0);
}

/* A path that cannot be allowed only costs its font. */
static void allow_reading(int rules, const char *path)
{
    const struct landlock_path_beneath_attr rule = {.allowed_access = LANDLOCK_ACCESS_FS_READ_FILE,
                                                    .parent_fd = open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return;
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
}

/* File by file, since a folder of fonts may hold other files, and links that lead out of it. */
static void allow_fonts(int rules)
{
    const FcFontSet *fonts = FcConfigGetFonts(NULL, FcSetSystem);
    for (int i = 0; fonts && i < fonts->nfont; i++) {
        FcChar8 *path;
        if (FcPatternGetString(fonts->fonts[i], FC_FILE, 0, &path) == FcResultMatch)
            allow_reading(rules, (const char *)path);
    }
    if (document_font_data)
        allow_reading(rules, document_font_data);
}

bool fonts_forbid_other_files(struct error *error)
{
    /* Every right that the first version of Landlock knows. Seccomp forbids the later ones. */
    const struct landlock_ruleset_attr handled = {.handled_access_fs =
                                                      (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
    const int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules >= 0)
        allow_fonts(rules);
    if (rules < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_landlock_restrict_self, rules, 0) != 0)
        return error_set(error, ERROR_INTERNAL, "it needs the kernel's Landlock: %s",
                         strerror(errno));
    close(rules);
    return true;
}
