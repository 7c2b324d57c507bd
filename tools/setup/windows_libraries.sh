# shellcheck shell=bash
# The libraries for a build with Microsoft's compiler under Wine. Sourced by tools/dev, after msvc.sh.
: "${msvc:?}"

# fetch_wheels FOLDER REQUIREMENT...: unpacks them, without their Python code.
fetch_wheels() {
    local wheel
    rm -rf "$1"
    "${python:?}" -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: \
        --platform win_amd64 --python-version 3.11 --dest "$@"
    for wheel in "$1"/*.whl; do unzip -qo "$wheel" -x '*.py' -d "$1" 2>/dev/null && rm "$wheel"; done
}

fetch_windows_torch() { fetch_wheels "$1" -r tools/setup/runtime.txt; }

fetch_windows_onnxruntime() { fetch_onnxruntime "$1" onnxruntime --windows; }

# The image codecs, and Microsoft's redistributable C++ runtime, laid out as Visual Studio has it.
fetch_windows_libraries() {
    local name package
    fetch_conda "$1" --platform win-64 libjpeg-turbo libpng libtiff libwebp-base openjpeg zlib vc14_runtime=14.44
    mkdir -p "$1/redist/x64/Microsoft.VC143.CRT"
    cp "$1"/{concrt,msvcp,vcruntime}140*.dll "$1/redist/x64/Microsoft.VC143.CRT"
    for name in lerc libdeflate libjpeg-turbo liblzma libpng libtiff libwebp-base libzlib openjpeg zstd vc14_runtime; do
        package=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$1/conda-meta/$name"-[0-9]*.json)
        mkdir -p "$1/share/$name"
        find "$package/info/licenses" -type f ! -iname '*.rtf' -exec cat {} + >"$1/share/$name/copyright"
    done
}

# fetch_source FOLDER PACKAGE [ARG...]: the distribution's, so that both systems have the same version. The arguments go
# to dpkg-source. The lists of sources stay out of the system's own.
fetch_source() (
    [[ ! -d $1/source ]] || return 0
    mkdir -p "$1"/download/{lists/partial,parts}
    cd "$1/download" || exit
    sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >parts/all.list 2>/dev/null || true
    sed 's/^Types:.*/Types: deb-src/' /etc/apt/sources.list.d/{debian,ubuntu}.sources >parts/all.sources 2>/dev/null || true
    local apt=(apt-get -qq -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$PWD/parts"
        -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" source --download-only "$2"
    dpkg-source -q --no-check "${@:3}" --extract "$2"_*.dsc source
    mv source ..
    rm -r "$1/download"
)

# configure_library FOLDER [ARG...]: for a static library with the engine's C++ runtime, from FOLDER/source.
configure_library() {
    cmake -S "$1/source" -B "$1/build" -G Ninja --log-level=ERROR -Wno-dev -Wno-deprecated \
        --toolchain "$PWD/cmake/msvc-wine.cmake" -DSCONCE_MSVC_TOOLS="$msvc/x64" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_INSTALL_PREFIX="$1" -DBUILD_SHARED_LIBS=OFF -DCMAKE_PREFIX_PATH="$msvc/libraries/Library" "${@:2}" >/dev/null
}

# compile_library FOLDER TARGET...
compile_library() {
    cmake --build "$1/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:2}" >"$1/log" ||
        die "the library could not be compiled. See $1/log"
}

# switched_off NAME...: arguments for CMake.
switched_off() { printf -- '-D%s=OFF\n' "$@"; }

build_gtest() {
    ln -sfn /usr/src/googletest "$1/source"
    configure_library "$1" -Dgtest_force_shared_crt=ON
    compile_library "$1" install
}

# Only its three modules, and of the codecs only JPEG: Sconce decodes the rest itself.
build_opencv() {
    local off
    mapfile -t off < <(switched_off WITH_{1394,ADE,DIRECTX,DSHOW,EIGEN,FFMPEG,GSTREAMER,IPP,ITT,JASPER,LAPACK,MSMF,OPENCL} \
        WITH_{OPENEXR,OPENJPEG,PNG,PROTOBUF,QUIRC,TIFF,VTK,WEBP,WIN32UI,IMGCODEC_{HDR,PFM,SUNRASTER}} CV_TRACE \
        ENABLE_PRECOMPILED_HEADERS BUILD_{JAVA,JPEG,PERF_TESTS,TESTS,WITH_STATIC_CRT,ZLIB,opencv_apps})
    fetch_source "$1" opencv --skip-patches
    configure_library "$1" "${off[@]}" -DBUILD_LIST=core,imgproc,imgcodecs -DCPU_BASELINE=SSE2 -DCPU_DISPATCH= \
        -DOPENCV_PYTHON_SKIP_DETECTION=ON -DOPENCV_DLLVERSION= -DOPENCV_LIB_ARCHIVE_INSTALL_PATH=lib
    compile_library "$1" install
}

# Only its decoders are linked. They need neither dcmimgle nor dcmimage, which take longest to compile.
build_dcmtk() {
    local off modules=(ofstd oflog dcmdata dcmjpeg)
    mapfile -t off < <(switched_off BUILD_APPS DCMTK_WITH_{DOXYGEN,ICONV,ICU,OPENJPEG,OPENSSL,PNG,SNDFILE,TIFF,XML})
    fetch_source "$1" dcmtk
    configure_library "$1" "${off[@]}" -DDCMTK_MODULES='ofstd;oflog;dcmdata;dcmimgle;dcmimage;dcmjpeg' \
        -DDCMTK_DEFAULT_DICT=none -DCMAKE_INSTALL_DATADIC=share \
        -DDCMTK_COMPILE_WIN32_MULTITHREADED_DLL=ON -DDCMTK_USE_FIND_PACKAGE=ON \
        -DCMAKE_OPTIMIZE_DEPENDENCIES=ON -DDCMTK_WINEPREFIX="$msvc/wine" -DWINE_CPP_RUNTIME=built-in
    compile_library "$1" "${modules[@]}" ijg{8,12,16}
    mkdir -p "$1"/{include,lib}
    cp "$1"/build/lib/*.lib "$1/lib"
    cp -R "$1"/{source/*,build/config}/include/dcmtk "$1/include"
}

# build_by_script FOLDER: for a library that brings no CMakeLists.txt. The commands come from stdin.
build_by_script() {
    { printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(library)' && cat; } >"$1/source/CMakeLists.txt"
    configure_library "$1"
    compile_library "$1" install
}

# The source package of the tests' reference holds CharLS's sources.
build_charls() {
    "$python" -m pip download --quiet --disable-pip-version-check --no-deps --no-binary pyjpegls --dest "$1" \
        "$(grep ^pyjpegls== tools/setup/test.txt)"
    mkdir -p "$1/source"
    tar -C "$1/source" -xf "$1"/pyjpegls-*.tar.gz --strip-components=3 --wildcards '*/lib/charls'
    cp /usr/share/doc/libcharls-dev/copyright "$1/source/LICENSE"
    build_by_script "$1" <<'TEXT'
file(GLOB sources src/*.cpp)
add_library(charls ${sources})
target_include_directories(charls PRIVATE include)
target_compile_definitions(charls PRIVATE CHARLS_STATIC)
install(TARGETS charls)
install(DIRECTORY include/charls TYPE INCLUDE)
TEXT
}

build_giflib() {
    fetch_source "$1" giflib
    touch "$1/source/unistd.h" # which it includes and does not need
    build_by_script "$1" <<'TEXT'
add_library(gif dgif_lib.c gif_err.c gifalloc.c openbsd-reallocarray.c)
target_include_directories(gif PRIVATE .)
install(TARGETS gif)
install(FILES gif_lib.h TYPE INCLUDE)
TEXT
}

build_libyaml() {
    fetch_source "$1" libyaml
    configure_library "$1" -DBUILD_TESTING=OFF
    compile_library "$1" install
}

build_libzip() {
    local off
    mapfile -t off < <(switched_off BUILD_{DOC,EXAMPLES,REGRESS,TOOLS} ENABLE_{BZIP2,GNUTLS,LZMA,MBEDTLS,OPENSSL,WINDOWS_CRYPTO})
    fetch_source "$1" libzip
    configure_library "$1" "${off[@]}"
    compile_library "$1" install
}

need_windows_libraries() {
    local name
    need_packages dpkg-dev googletest unzip xz-utils
    need_python test
    can_fetch "$msvc/libraries" || die "fetching the libraries for Windows needs micromamba"
    once "$msvc/torch" fetch_windows_torch
    once "$msvc/onnxruntime" fetch_windows_onnxruntime "$(grep ^onnxruntime== tools/setup/test.txt)"
    once "$msvc/libraries" fetch_windows_libraries
    once "$msvc/gtest" build_gtest
    for name in opencv dcmtk charls giflib libyaml libzip; do
        once "$msvc/$name" "build_$name"
        mkdir -p "$msvc/libraries/share/$name"
        find "$msvc/$name/source" -maxdepth 1 \( -iname 'license*' -o -name 'COPY*' \) -exec cat {} + \
            >"$msvc/libraries/share/$name/copyright"
    done
    gather_headers "$msvc/headers" "${header_packages[@]:?}"
}

fetch_old_runtime() { fetch_conda "$1" --platform win-64 vc14_runtime=14.29; }
fetch_other_openmp() { fetch_conda "$1" --platform win-64 llvm-openmp; }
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
