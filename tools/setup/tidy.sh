# shellcheck shell=bash
# Runs clang-tidy. Sourced by tools/dev, after install.sh.
: "${cache:?}"

# From version 22 it passes over system headers, which in a file that includes LibTorch are most of the work.
tidy_version=22

# run_clang_tidy BUILD...
run_clang_tidy() (
    local prefix=$cache/clang-tools-$tidy_version
    if command -v micromamba >/dev/null; then
        (
            flock 9
            [[ ! -f $prefix/installed ]] || exit 0
            say "installing clang-tidy $tidy_version into $prefix"
            rm -rf "$prefix"
            micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
                "clang-tools=$tidy_version" "clang-$tidy_version" "llvm-openmp=$tidy_version" >/dev/null && touch "$prefix/installed"
        ) 9>"$prefix.lock" || die "micromamba could not install clang-tools=$tidy_version"
        PATH=$prefix/bin:$PATH
    else
        need_packages clang-tidy
    fi
    "${python:?}" tools/tidy.py "$cache/tidy" "$@"
)
