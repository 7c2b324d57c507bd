# shellcheck shell=bash
# Builds with Microsoft's compiler under Wine. Sourced by tools/dev.
: "${cache:?}"

msvc=$cache/msvc

has_msvc() { [[ -d $msvc/vc && -d $msvc/sdk ]]; }

has_msvc_x86() { [[ -f $msvc/vc/bin/Hostx64/x86/cl.exe && -d $msvc/sdk-lib/um/x86 && -d $msvc/sdk-lib/ucrt/x86 ]]; }

# need_msvc [VC SDK]: lays out the scripts that run Microsoft's tools. Without arguments it keeps the last folders.
need_msvc() {
    local vc=${1:-$msvc/vc} sdk=${2:-$msvc/sdk} version tool
    if (($# != 0 && $# != 2)) || { (($# == 0)) && ! has_msvc; }; then
        die "this needs Microsoft's compiler and SDK, which it never downloads. Copy both folders from a PC with" \
            "Visual Studio 2022, and run: tools/dev msvc '.../VC/Tools/MSVC/VERSION' '.../Windows Kits/10'"
    fi
    [[ -f $vc/bin/Hostx64/x64/cl.exe ]] || die "$vc has no bin/Hostx64/x64/cl.exe. Name a VC/Tools/MSVC/VERSION folder"
    vc=$(realpath "$vc") sdk=$(realpath -m "$sdk")
    version=$(find "$sdk/Include" -mindepth 1 -maxdepth 1 -name '10.*' -printf '%f\n' 2>/dev/null | sort -V | tail -1) || true
    [[ -d $sdk/Lib/$version/um/x64 && -f $sdk/bin/$version/x64/rc.exe ]] ||
        die "$sdk has no Include, Lib and bin of one version. Name the folder Windows Kits/10"
    mkdir -p "$msvc"
    ln -sfn "$vc" "$msvc/vc"
    ln -sfn "$sdk" "$msvc/sdk"
    ln -sfn "sdk/Include/$version" "$msvc/sdk-include"
    ln -sfn "sdk/Lib/$version" "$msvc/sdk-lib"
    ln -sfn "sdk/bin/$version" "$msvc/sdk-bin"
    for tool in {x64,x86}/{cl,link,lib,rc} x64/nvcc; do install -DC tools/setup/msvc_tool.sh "$msvc/$tool"; done
    (need_wine "$msvc/wine")
}

configure_msvc() {
    local dlls prefixes
    dlls=$(printf '%s;' "$msvc"/libraries/Library/bin/{deflate,jpeg8,Lerc,lib{lzma,png16,sharpyuv,webp},openjp2,tiff,zlib,zstd}.dll)
    prefixes=$(printf '%s;' "$msvc"/{headers,opencv,gtest,charls,dcmtk,giflib,libyaml,libzip,libraries/Library})
    configure msvc-wine -DSCONCE_MSVC_TOOLS="$msvc/x64" -DSCONCE_LIBTORCH="$msvc/torch/torch" -DSCONCE_WERROR=ON \
        -DCMAKE_PREFIX_PATH="${prefixes%;}" -DSCONCE_ONNXRUNTIME="$msvc/onnxruntime" \
        -DSCONCE_MSVC_REDIST="$msvc/libraries/redist" -DSCONCE_CODEC_DLLS="${dlls%;}" \
        -DSCONCE_LICENCES="$msvc/libraries" -DSCONCE_PYTHON="${python:?}"
}

# build_msvc [VC SDK]: Sconce and its tests. Sets $SCONCE_TEST_X64 and $SCONCE_TEST_X86 to the two builds.
build_msvc() {
    local x86=msvc-wine-x86
    need_msvc "$@"
    need_packages "${build_packages[@]:?}" llvm
    need_windows_libraries
    configure_msvc
    compile msvc-wine
    if has_msvc_x86; then
        configure $x86 -DSCONCE_MSVC_TOOLS="$msvc/x86" -DCMAKE_PREFIX_PATH="$msvc/headers" -DSCONCE_WERROR=ON
        compile $x86 --target all driver
    else
        say "Microsoft's folders have no x86 compiler or libraries, so MinGW builds the 32-bit DLLs"
        x86=mingw-x86
        CI=ON build_mingw $x86 --target all driver
    fi
    export SCONCE_TEST_X64=$PWD/build/msvc-wine SCONCE_TEST_X86=$PWD/build/$x86
}
