# shellcheck shell=bash
# Microsoft's compiler under Wine, and the Windows libraries that the engine links. Sourced by tools/dev.
: "${cache:?}"

msvc=$cache/msvc

has_msvc() { [[ -d $msvc/vc && -d $msvc/sdk ]]; }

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
    for tool in cl link lib rc nvcc; do install -DC tools/setup/msvc_tool.sh "$msvc/x64/$tool"; done
    (need_wine "$msvc/wine")
}

# once FOLDER STEP: runs `STEP FOLDER`, unless it has finished before.
once() {
    [[ ! -f $1/installed ]] || return 0
    say "making $1"
    "$2" "$1"
    touch "$1/installed"
}

# fetch_wheels FOLDER REQUIREMENT...: unpacks them, without their Python code.
fetch_wheels() {
    local wheel
    rm -rf "$1"
    "${python:?}" -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: \
        --platform win_amd64 --python-version 3.11 --dest "$@"
    for wheel in "$1"/*.whl; do unzip -qo "$wheel" -x '*.py' -d "$1" 2>/dev/null && rm "$wheel"; done
}

fetch_windows_torch() { fetch_wheels "$1" -r tools/setup/runtime.txt; }

# fetch_conda_packages FOLDER PACKAGE...
fetch_conda_packages() {
    command -v micromamba >/dev/null || die "fetching libraries for Windows needs micromamba"
    rm -rf "$1"
    micromamba create --quiet --yes --platform win-64 --override-channels --channel conda-forge --prefix "$@" >&2
}

# The image codecs, and Microsoft's redistributable C++ runtime, laid out as Visual Studio has it.
fetch_windows_libraries() {
    local name package
    fetch_conda_packages "$1" libjpeg-turbo libpng libtiff libwebp-base zlib vc14_runtime=14.44
    mkdir -p "$1/redist/x64/Microsoft.VC143.CRT"
    cp "$1"/{concrt,msvcp,vcruntime}140*.dll "$1/redist/x64/Microsoft.VC143.CRT"
    for name in lerc libdeflate libjpeg-turbo liblzma libpng libtiff libwebp-base libzlib zstd vc14_runtime; do
        package=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$1/conda-meta/$name"-[0-9]*.json)
        mkdir -p "$1/share/$name"
        find "$package/info/licenses" -type f ! -iname '*.rtf' -exec cat {} + >"$1/share/$name/copyright"
    done
}

# build_for_windows SOURCE PREFIX [ARG...]: a static library with the engine's C++ runtime.
build_for_windows() {
    cmake -S "$1" -B "$2/build" -G Ninja --log-level=ERROR -Wno-dev -Wno-deprecated \
        --toolchain "$PWD/cmake/msvc-wine.cmake" -DSCONCE_MSVC_TOOLS="$msvc/x64" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_INSTALL_PREFIX="$2" -DBUILD_SHARED_LIBS=OFF "${@:3}" >/dev/null
    cmake --build "$2/build" --parallel "$(nproc)" --target install | sed '/^\[/d; /^-- /d'
}

build_gtest() { build_for_windows /usr/src/googletest "$1" -Dgtest_force_shared_crt=ON; }

# The distribution's source, so that both systems have the same OpenCV. Its lists of sources stay in this folder.
fetch_opencv() (
    mkdir -p "$1"/{lists/partial,parts}
    cd "$1" || exit
    sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >parts/all.list 2>/dev/null || true
    sed 's/^Types:.*/Types: deb-src/' /etc/apt/sources.list.d/{debian,ubuntu}.sources >parts/all.sources 2>/dev/null || true
    local apt=(apt-get -qq -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$1/parts"
        -o Dir::State::lists="$1/lists" -o Dir::Cache="$1" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" source --download-only opencv
    tar -xf opencv_*.orig.tar.* --strip-components=1 --exclude='*/samples'
    rm -r opencv_* lists parts
)

# Only its three modules, and of the codecs only JPEG: Sconce decodes the rest itself.
build_opencv() {
    local codecs=$msvc/libraries/Library name options=()
    once "$1/source" fetch_opencv
    for name in WITH_{1394,ADE,DIRECTX,DSHOW,EIGEN,FFMPEG,GSTREAMER,IPP,ITT,JASPER,LAPACK,MSMF,OPENCL,OPENEXR,OPENJPEG} \
        WITH_{PNG,PROTOBUF,QUIRC,TIFF,VTK,WEBP,WIN32UI,IMGCODEC_{HDR,PFM,SUNRASTER}} CV_TRACE ENABLE_PRECOMPILED_HEADERS \
        BUILD_{JAVA,JPEG,PERF_TESTS,TESTS,WITH_STATIC_CRT,ZLIB,opencv_apps}; do
        options+=("-D$name=OFF")
    done
    build_for_windows "$1/source" "$1" "${options[@]}" -DBUILD_LIST=core,imgproc,imgcodecs -DCPU_BASELINE=SSE2 \
        -DCPU_DISPATCH= -DOPENCV_PYTHON_SKIP_DETECTION=ON -DCMAKE_PREFIX_PATH="$codecs" -DOPENCV_DLLVERSION= \
        -DOPENCV_LIB_ARCHIVE_INSTALL_PATH=lib
}

need_windows_libraries() {
    need_packages googletest unzip xz-utils
    need_python test
    once "$msvc/torch" fetch_windows_torch
    once "$msvc/libraries" fetch_windows_libraries
    once "$msvc/opencv" build_opencv
    once "$msvc/gtest" build_gtest
    install -DC -m 644 "$msvc/opencv/source/LICENSE" "$msvc/libraries/share/opencv/copyright"
    mkdir -p "$msvc/headers/include"
    cp -RLup /usr/include/{spdlog,fmt,CLI,nlohmann,stb} "$msvc/headers/include"
}

fetch_old_runtime() { fetch_conda_packages "$1" vc14_runtime=14.29; }
fetch_other_openmp() { fetch_conda_packages "$1" llvm-openmp; }
fetch_old_torch() { fetch_wheels "$1" torch==2.5.1; }
fetch_windows_cuda() { fetch_wheels "$1" nvidia-{cuda-{cccl,crt,nvcc,runtime},nvvm}'==13.0.*'; }

# What a host may have loaded before Sconce: Visual Studio 2019's C++ runtime, LLVM's OpenMP, and an older LibTorch.
# Also NVIDIA's compiler.
need_windows_test_files() {
    once "$msvc/old/runtime" fetch_old_runtime
    once "$msvc/old/openmp" fetch_other_openmp
    once "$msvc/old/torch" fetch_old_torch
    once "$msvc/cuda" fetch_windows_cuda
    export SCONCE_TEST_OLD_LIBRARIES=$msvc/old SCONCE_TEST_WINDOWS_CUDA=$msvc/cuda/nvidia/cu13
}

configure_msvc() {
    local dlls
    dlls=$(printf '%s;' "$msvc"/libraries/Library/bin/{deflate,jpeg8,Lerc,lib{lzma,png16,sharpyuv,webp},tiff,zlib,zstd}.dll)
    configure msvc-wine -DSCONCE_MSVC_TOOLS="$msvc/x64" -DSCONCE_LIBTORCH="$msvc/torch/torch" -DSCONCE_WERROR=ON \
        -DCMAKE_PREFIX_PATH="$msvc/headers;$msvc/opencv;$msvc/gtest;$msvc/libraries/Library" \
        -DSCONCE_MSVC_REDIST="$msvc/libraries/redist" -DSCONCE_CODEC_DLLS="${dlls%;}" \
        -DSCONCE_LICENCES="$msvc/libraries" -DSCONCE_PYTHON="$python"
}

# build_msvc [VC SDK]: all of the 64-bit side, with its tests, in build/msvc-wine.
build_msvc() {
    need_msvc "$@"
    need_packages "${build_packages[@]:?}" llvm
    need_windows_libraries
    configure_msvc
    compile msvc-wine
}
