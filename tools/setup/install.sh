# shellcheck shell=bash
# Installs what is missing, on Debian 12 or Ubuntu 24.04. Sourced by tools/dev, which sets $cache.
: "${cache:?}"

header_packages=(libcli11-dev libfmt-dev librapidxml-dev libspdlog-dev libstb-dev nlohmann-json3-dev)
library_packages=(libcharls-dev libdcmtk-dev libgif-dev libgmock-dev libgtest-dev libjpeg-dev libopenjp2-7-dev
    libopencv-{core,imgcodecs,imgproc}-dev libpng-dev libssl-dev libtiff-dev libwebp-dev libyaml-dev libzip-dev zlib1g-dev)
build_packages=(g++ cmake ninja-build ccache python3 python3-venv "${header_packages[@]}" "${library_packages[@]}")
# Without these the GStreamer element is left out.
gstreamer_packages=(pkg-config libgstreamer-plugins-base1.0-dev libpango1.0-dev)
# shellcheck disable=SC2034 # tools/dev installs them
test_packages=("${gstreamer_packages[@]}" gstreamer1.0-plugins-base gstreamer1.0-plugins-good libaravis-dev
    libusb-1.0-0-dev fonts-dejavu-core strace)

need_packages() {
    if ! command -v apt-get >/dev/null; then
        say "there is no apt here, so make sure that you have the equivalents of: $*"
        return
    fi
    local package missing=() root=()
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        root=(sudo)
    fi
    say "installing ${missing[*]}"
    "${root[@]}" apt-get update -qq
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# once FOLDER STEP [PIN]: runs `STEP FOLDER`, unless it has finished there before, written alike and with that pin.
once() {
    local wanted
    wanted=$({ declare -f "$2" && printf %s "${3:-}"; } | sha256sum)
    mkdir -p "$1"
    (
        flock 9
        [[ $(cat "$1/installed" 2>/dev/null) != "$wanted" ]] || exit 0
        say "making $1"
        "$2" "$1" 9>&-
        echo "$wanted" >"$1/installed"
    ) 9>"$1.lock"
}

# can_fetch FOLDER: whether it is there already, or micromamba is. That is installed where the distribution has it.
can_fetch() {
    [[ -s $1/installed ]] || command -v micromamba >/dev/null ||
        { apt-cache show micromamba 2>/dev/null | grep -q ^Version && need_packages micromamba; }
}

# fetch_conda FOLDER ARG...: the arguments name conda-forge's packages.
fetch_conda() {
    rm -rf "$1"
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >&2
}

# need_python runtime|test: installs that list into an environment that all checkouts share, and sets $python.
need_python() {
    local venv=$cache/venv wanted
    python=$venv/bin/python
    wanted=$(cat tools/setup/{runtime,test}.txt | sha256sum)
    [[ -x $python && $(cat "$venv/$1.installed" 2>/dev/null) == "$wanted" ]] && return
    say "installing tools/setup/$1.txt into $venv (PyTorch takes 5 GB)"
    (
        flock 9
        "$python" -m pip --version &>/dev/null || python3 -m venv --clear "$venv"
        "$python" -m pip install --quiet --disable-pip-version-check -r "tools/setup/$1.txt"
        echo "$wanted" >"$venv/$1.installed"
    ) 9>"$venv.lock"
}

# Sets $python to the zoo's environment. It sees the test environment's packages, and adds nothing to them.
need_zoo() {
    need_packages python3-venv libgl1 libglib2.0-bin
    need_python test
    local base=$python venv=$cache/zoo wanted packages='import sysconfig; print(sysconfig.get_path("purelib"))'
    python=$venv/bin/python
    wanted=$(cat tools/setup/{runtime,test,zoo}.txt | sha256sum)
    [[ -x $python && $(cat "$venv/zoo.installed" 2>/dev/null) == "$wanted" ]] && return
    say "installing tools/setup/zoo.txt into $venv"
    (
        flock 9
        "$python" -m pip --version &>/dev/null || "$base" -m venv --clear "$venv"
        "$base" -c "$packages" >"$("$python" -c "$packages")/sconce-test.pth"
        "$python" -m pip install --quiet --disable-pip-version-check -r tools/setup/zoo.txt
        echo "$wanted" >"$venv/zoo.installed"
    ) 9>"$venv.lock"
}

# The folder of the torch package that $python has.
torch_folder() {
    "$python" -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])'
}

# Its wheels have no headers. These are the same for every system, and serve every later library.
fetch_onnxruntime_headers() {
    CONDA_OVERRIDE_CUDA=12.9 fetch_conda "$1/package" --no-deps 'onnxruntime-cpp=1.26.0=*cuda*'
    cp "$1"/package/include/onnxruntime/core/session/*.h "$1"
    rm -r "$1/package"
}

# fetch_onnxruntime FOLDER WHEEL [--windows]
fetch_onnxruntime() {
    once "$cache/onnxruntime-headers" fetch_onnxruntime_headers
    "$python" tools/setup/unpack_onnxruntime.py "$@" --headers "$cache/onnxruntime-headers"
}
fetch_onnxruntime_cpu() { fetch_onnxruntime "$1" onnxruntime; }
fetch_onnxruntime_cuda() { fetch_onnxruntime "$1" onnxruntime-gpu; }

# need_onnxruntime cpu|cuda: sets $onnxruntime to its folder, unless the user has named one.
need_onnxruntime() {
    onnxruntime=${SCONCE_ONNXRUNTIME:-$cache/onnxruntime-$1}
    [[ -z ${SCONCE_ONNXRUNTIME:-} ]] || return 0
    if can_fetch "$cache/onnxruntime-headers"; then
        need_python runtime
        once "$onnxruntime" "fetch_onnxruntime_$1" "$(grep ^onnxruntime== tools/setup/test.txt)"
    else
        say "this build opens no ONNX files. Install micromamba, which fetches ONNX Runtime's headers, or set SCONCE_ONNXRUNTIME"
    fi
}

# need_build_tools [cpu|cuda]
# shellcheck disable=SC2120
need_build_tools() {
    local kind=cpu
    need_packages "${build_packages[@]}"
    if [[ -z ${SCONCE_LIBTORCH:-} ]]; then
        need_python runtime
        SCONCE_LIBTORCH=$(torch_folder)
    fi
    export SCONCE_LIBTORCH
    ! PATH+=":${CUDA_HOME:-/usr/local/cuda}/bin" command -v nvcc >/dev/null || kind=cuda
    need_onnxruntime "${1:-$kind}"
}

# gather_headers FOLDER PACKAGE...: their headers without the rest of /usr/include, for another system.
gather_headers() {
    mkdir -p "$1/include"
    dpkg --listfiles "${@:2}" | sed -n 's,^/usr/include/,,p' |
        tar -C /usr/include --create --dereference --no-recursion --files-from - |
        tar -C "$1/include" --extract --transform 's,^[^/]*-linux-gnu/\?,./,'
}

# gather_libraries FOLDER BUILD: the libraries that the build links, with all that they load but what every Linux has.
gather_libraries() {
    local file name
    mkdir -p "$1/lib"
    sed -n 's/^SCONCE_LIBRARY_.*:FILEPATH=//p' "$2/CMakeCache.txt" | while read -r file; do
        name=$(objdump -p "$file" | awk '$1 == "SONAME" {print $2}')
        cp -L "$file" "$1/lib/${name:-${file##*/}}"
        [[ -z $name ]] || ln -sf "$name" "$1/lib/${file##*/}"
    done
    ldd "$1"/lib/*.so |
        awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|gomp)\.so/ {print $3}' | sort -u |
        xargs cp -L -t "$1/lib"
}
