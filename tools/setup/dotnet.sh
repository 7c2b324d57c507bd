# shellcheck shell=bash
# The C# package: its toolchain, tests, lint, benchmark and .nupkg. Sourced by tools/dev, after install.sh.
: "${cache:?}"

dotnet_version=8.0.408

fetch_dotnet() { fetch_conda "$1" "dotnet-sdk=$dotnet_version"; }
fetch_windows_dotnet() { fetch_conda "$1" --platform win-64 "dotnet-sdk=$dotnet_version"; }

has_own_dotnet() { [[ $(dotnet --version 2>/dev/null) == 8.* ]]; }
has_dotnet() { can_fetch "$cache/dotnet-$dotnet_version" || has_own_dotnet; }

# Installs the .NET SDK and Mono, and sets $dotnet.
need_dotnet() {
    local prefix=$cache/dotnet-$dotnet_version
    need_packages mono-devel libgdiplus
    if can_fetch "$prefix"; then
        once "$prefix" fetch_dotnet
        dotnet=$prefix/lib/dotnet/dotnet
    elif has_own_dotnet; then
        dotnet=$(realpath "$(command -v dotnet)")
    else
        die "the C# package needs the .NET 8 SDK. Put its dotnet on PATH, or install micromamba and this will fetch it"
    fi
    export DOTNET_ROOT=${dotnet%/*} DOTNET_CLI_HOME=$cache/dotnet-home DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1
    export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_LTTNG=0
    # Nothing that a build starts may outlive it.
    export MSBUILDDISABLENODEREUSE=1 DOTNET_CLI_USE_MSBUILD_SERVER=0 UseSharedCompilation=false
}

# Sets $SCONCE_TEST_WINDOWS_DOTNET to Windows' own .NET 8, from which a program for Wine is bundled, and builds the
# assemblies that go into its package.
need_windows_dotnet() {
    local prefix=$cache/dotnet-$dotnet_version-windows
    csharp_build
    can_fetch "$prefix" || die "fetching .NET for Windows needs micromamba"
    once "$prefix" fetch_windows_dotnet
    export SCONCE_TEST_WINDOWS_DOTNET=$prefix/dotnet
}

# Builds every project, with the analyzers. A compiler server of its own halves the time, and ends with the build.
csharp_build() {
    local server=sconce-$$ status=0
    need_dotnet
    "$dotnet" build csharp --configuration Release --verbosity quiet -consoleLoggerParameters:NoSummary \
        -p:UseSharedCompilation=true -p:SharedCompilationId=$server || status=$?
    "$dotnet" "$DOTNET_ROOT/sdk/$("$dotnet" --version)/Roslyn/bincore/VBCSCompiler.dll" -pipename:$server -shutdown
    return $status
}

need_csharp_test_tools() {
    need_dotnet
    need_packages gcc xvfb fonts-dejavu-core
    need_python test
}

csharp_test() {
    csharp_build
    OMP_WAIT_POLICY=passive "${python:?}" -m pytest -q tests/csharp tests/plugins/dotnet
}

csharp_lint() {
    csharp_build
    "$dotnet" format whitespace csharp --folder --verify-no-changes
    "$dotnet" format whitespace plugins/csharp --folder --verify-no-changes
    Configuration=Release "$dotnet" format style csharp --no-restore --verify-no-changes
    ! grep -rnE --include='*.cs' '.{121}' csharp plugins/csharp || die "those lines are longer than 120 characters"
}

csharp_format() {
    need_dotnet
    "$dotnet" format csharp
    "$dotnet" format whitespace plugins/csharp --folder
}

csharp_bench() {
    local program=build/csharp/bin/Sconce.Benchmark home
    home=$(realpath "${SCONCE_TEST_BUILD:-build/release}")
    csharp_build
    need_python test
    PYTHONPATH=tests/harness:models "${python:?}" tests/csharp/networks.py build/csharp/models
    SCONCE_HOME=$home "$dotnet" $program/release_net8.0/Sconce.Benchmark.dll build/csharp/models/levels.pt
    SCONCE_HOME=$home mono $program/release_net462/Sconce.Benchmark.exe build/csharp/models/levels.pt
}

# csharp_package [ARG...]: the arguments go to dotnet pack.
csharp_package() {
    need_dotnet
    "$dotnet" pack csharp/Sconce --verbosity quiet --output dist "$@" \
        -p:SconceLinuxX64="$(realpath "${SCONCE_TEST_BUILD:-build/release}")/lib/libsconce.so"
}
