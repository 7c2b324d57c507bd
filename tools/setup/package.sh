# shellcheck shell=bash
# The packages in dist/, and their tests. Sourced by tools/dev, after install.sh and wine.sh.
# They take the Windows builds as they are, and add the GStreamer element to build/release.
: "${cache:?}"

package_linux() {
    need_packages python3 binutils dpkg-dev pigz "${gstreamer_packages[@]:?}"
    configure release -DSCONCE_GSTREAMER=ON
    compile release --target sconce_cli
    python3 installer/package.py linux --build build/release --out dist
    grep -qx 'cuda = [0-9]\+' build/release/package/build.ini || return 0
    need_onnxruntime cpu
    configure cpu -DSCONCE_GSTREAMER=ON -DSCONCE_ONNXRUNTIME="${onnxruntime:?}"
    compile cpu --target sconce_cli
    python3 installer/package.py linux --build build/cpu --out dist
}

package_windows() {
    local version
    need_packages python3 nsis
    version=$(sed -n 's/^version = //p' build/msvc-wine/package/build.ini)
    python3 installer/package.py windows --x64 "$SCONCE_TEST_X64" --x86 "$SCONCE_TEST_X86" \
        --nupkg "dist/Sconce.$version.nupkg" --out dist
}

# test_installer [ARG...]: in a Wine prefix of its own. It leaves pictures of the pages in build/installer-pages.
test_installer() (
    need_packages nsis xvfb xdotool imagemagick fonts-wqy-microhei openssl osslsigncode
    need_windows_dotnet
    need_python test
    need_wine "$cache/wine-installer"
    "${python:?}" -m pytest -q tests/installer/windows "$@"
)

# Tests those that package_linux wrote, and a project that fetches the last commit.
test_linux_packages() {
    need_build_tools
    need_packages git pkg-config gstreamer1.0-tools gstreamer1.0-plugins-good
    need_python test
    compile release --target acme_operators
    SCONCE_CACHE=$cache "${python:?}" -m pytest -q tests/installer/linux
}
