# shellcheck shell=bash
# Installs what is missing, on Debian 12 or Ubuntu 24.04. Sourced by tools/dev, which sets $cache.
: "${cache:?}"

build_packages=(g++ cmake ninja-build ccache python3 python3-venv zlib1g-dev libjpeg-dev libpng-dev libtiff-dev
    libwebp-dev libopencv-imgcodecs-dev libspdlog-dev libcli11-dev nlohmann-json3-dev libstb-dev libgtest-dev
    libgmock-dev)
# Without these the GStreamer element is left out.
gstreamer_packages=(pkg-config libgstreamer-plugins-base1.0-dev libpango1.0-dev)
# shellcheck disable=SC2034 # tools/dev installs them
test_packages=("${gstreamer_packages[@]}" gstreamer1.0-plugins-base gstreamer1.0-plugins-good libaravis-dev
    libusb-1.0-0-dev fonts-dejavu-core)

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

# need_python runtime|test|bench: installs that list into an environment that all checkouts share, and sets $python.
need_python() {
    local venv=$cache/venv wanted
    python=$venv/bin/python
    wanted=$(cat tools/setup/{runtime,test,bench}.txt | sha256sum)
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

need_build_tools() {
    need_packages "${build_packages[@]}"
    if [[ -z ${SCONCE_LIBTORCH:-} ]]; then
        need_python runtime
        SCONCE_LIBTORCH=$(torch_folder)
    fi
    export SCONCE_LIBTORCH
}

# gather_headers FOLDER: the small libraries' headers without the rest of /usr/include, for another system.
gather_headers() {
    mkdir -p "$1/include"
    cp -RLup /usr/include/{spdlog,fmt,CLI,nlohmann,stb,gtest,gmock,opencv4/opencv2,webp,zlib.h,zconf.h} "$1/include"
    cp -Lup /usr/include/{jpeglib.h,jerror.h,jmorecfg.h,png.h,pngconf.h,pnglibconf.h} "$1/include"
    cp -Lup /usr/include/*-linux-gnu/{jconfig.h,tiff.h,tiffconf.h,tiffio.h,tiffvers.h} "$1/include"
}

# gather_libraries FOLDER: OpenCV and the codecs with all that they load, less what every Linux has, and GoogleTest.
gather_libraries() {
    local file name
    mkdir -p "$1/lib"
    for name in libopencv_imgcodecs libopencv_imgproc libopencv_core libjpeg libpng libtiff libwebp libz; do
        file=$(g++ -print-file-name=$name.so)
        name=$name.so:$(objdump -p "$file" | awk '$1 == "SONAME" {print $2}')
        cp -L "$file" "$1/lib/${name#*:}"
        ln -sf "${name#*:}" "$1/lib/${name%:*}"
    done
    ldd "$1/lib/libopencv_imgcodecs.so" |
        awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|gomp)\.so/ {print $3}' |
        xargs cp -L -t "$1/lib"
    for name in libgtest libgtest_main libgmock; do cp "$(g++ -print-file-name=$name.a)" "$1/lib"; done
}
