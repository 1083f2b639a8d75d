# shellcheck shell=bash
# Another system in a folder, with a copy of this tree in it. Only root can make and enter one.

# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

# need_system NAME SUITE MIRROR [SCRIPT]: makes build-NAME/ with debootstrap once, and sets $system.
need_system() {
    system=$root/build-$1
    need_packages ports
    if [[ ! -d $system/rasterd ]]; then
        say "Making $system"
        # Downloads in there trust what this machine trusts.
        mkdir -p "$system" && cp --recursive --parents /usr/local/share/ca-certificates "$system"
        debootstrap --variant=minbase --components="${components:-main}" "$2" "$system" "${@:3}" >&2
        # This answer keeps packages from starting their services.
        install <(printf '#!/bin/sh\nexit 101\n') "$system/usr/sbin/policy-rc.d"
        mkdir "$system/rasterd" "$system/shared"
    fi
    git -C "$root" ls-files --cached --others --exclude-standard |
        rsync --archive --ignore-missing-args --files-from=- "$root" "$system/rasterd"
}

# in_system COMMAND...: runs it in the copy of the tree. The mounts end with it.
in_system() {
    # shellcheck disable=SC2016
    unshare --mount bash -ec '
        system=$1 shared=$2
        for folder in /dev /proc /sys; do
            mount --rbind "$folder" "$system$folder"
        done
        [[ ! -d $shared ]] || mount --bind --read-only "$shared" "$system/shared"
        exec chroot "$system" env --chdir=/rasterd PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 "${@:3}"
    ' - "$system" "$root/../shared" "$@"
}
