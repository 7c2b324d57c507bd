#!/usr/bin/env bash
# Runs Microsoft's cl, link, lib or rc, or NVIDIA's nvcc, under Wine. msvc.sh lays it out as ROOT/x64/cl, ROOT/x86/cl
# and so on, beside links to Microsoft's folders.
tool=${0##*/} root=${0%/*/*} target=${0%/*}
target=${target##*/}
case $tool in
rc) program=$root/sdk-bin/x64/rc.exe ;;
nvcc) program=$root/cuda/nvidia/cu13/bin/nvcc.exe ;;
*) program=$root/vc/bin/Hostx64/$target/$tool.exe ;;
esac
# The x86 tools take their DLLs from here. nvcc finds cl.exe here, and looks above it for the rest of Visual Studio.
WINEPATH=z:$(realpath "$root/vc")/bin/Hostx64/x64
export WINEPATH
export WINEPREFIX=$root/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" LC_ALL=C.UTF-8 VSLANG=1033
export INCLUDE="z:$root/vc/include;z:$root/sdk-include/ucrt;z:$root/sdk-include/shared;z:$root/sdk-include/um"
export LIB="z:$root/vc/lib/$target;z:$root/sdk-lib/ucrt/$target;z:$root/sdk-lib/um/$target"

# To these tools a word that starts with a slash is an option, so a full path gets Wine's drive.
words=()
for word; do
    if [[ $word =~ ^([-/](I|FI|F[deop]|Y[cu]|external:I|[A-Za-z]+:))?((/[^/]+)/.*)$ && -d ${BASH_REMATCH[4]} ]]; then
        word=${BASH_REMATCH[1]}z:${BASH_REMATCH[3]}
    fi
    words+=("$word")
done

# A Wine server that starts here would hold a pipe open, and Ninja would wait for it.
output=$(mktemp)
trap 'rm "$output"' EXIT
wine "$program" "${words[@]}" &>"$output" </dev/null
status=$?
# Ninja wants Linux paths. Microsoft's own headers are left out, because they name each other in the wrong case.
sed -E "s/\r$//; /^Note: including file:/ { y|\\\\|/|; s| [zZ]:/| /|; \, $root/(vc|sdk-include)/,d }" "$output"
exit $status
