# shellcheck shell=bash
# Runs clang-tidy. Sourced by tools/dev, after install.sh.
: "${cache:?}"

# From version 22 it passes over system headers, which in a file that includes LibTorch are most of the work.
tidy_version=22

fetch_clang_tidy() { fetch_conda "$1" "clang-tools=$tidy_version" "clang-$tidy_version" "llvm-openmp=$tidy_version"; }

# run_clang_tidy BUILD...
run_clang_tidy() (
    local prefix=$cache/clang-tools-$tidy_version
    if can_fetch "$prefix"; then
        once "$prefix" fetch_clang_tidy
        PATH=$prefix/bin:$PATH
    else
        need_packages clang-tidy
    fi
    "${python:?}" tools/tidy.py "$cache/tidy" "$@"
)
