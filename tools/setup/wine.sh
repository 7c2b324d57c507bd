# shellcheck shell=bash
# Wine, which runs the Windows programs in both widths. Sourced by tools/dev, which sets $cache.
: "${cache:?}"

# need_wine [PREFIX]: installs Wine, makes a Windows 10 prefix once, and points the environment at it.
# shellcheck disable=SC2120
need_wine() {
    local root=() runtime=concrt140,msvcp140,msvcp140_1,msvcp140_atomic_wait,vcruntime140,vcruntime140_1,vcomp140
    ((EUID == 0)) || root=(sudo)
    # Without wine32 a 32-bit program does nothing, and Wine still exits 0.
    if command -v dpkg >/dev/null && ! dpkg --print-foreign-architectures | grep -x i386 >/dev/null; then
        say "adding the i386 architecture, for 32-bit Wine"
        "${root[@]}" dpkg --add-architecture i386 || die "as root, run: dpkg --add-architecture i386"
    fi
    need_packages wine wine64 wine32:i386

    # The overrides stop Wine from offering to download Mono and Gecko, from writing to the desktop's menus, and
    # from taking its own C++ runtime in place of Microsoft's.
    # Chinese paths need a UTF-8 locale. Without KMP_AFFINITY, LibTorch's OpenMP stops at a call that Wine 8 lacks.
    export WINEPREFIX=${1:-$cache/wine} WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=;$runtime=n,b" \
        WINEDEBUG=${WINEDEBUG:--all} LC_ALL=C.UTF-8 KMP_AFFINITY=disabled
    (
        flock 9
        [[ ! -f $WINEPREFIX/ready ]] || exit 0
        say "making a Wine prefix in $WINEPREFIX"
        unset DISPLAY
        # Descriptor 9 is closed because Wine's server would inherit the lock.
        if ! { wine wineboot --init && wine winecfg -v win10 && wineserver -w; } 9>&- &>"$WINEPREFIX.log" ||
            [[ ! -f $WINEPREFIX/drive_c/windows/syswow64/kernel32.dll ]]; then
            die "Wine could not make a prefix for both widths. See $WINEPREFIX.log"
        fi
        touch "$WINEPREFIX/ready"
    ) 9>"$WINEPREFIX.lock"
}
