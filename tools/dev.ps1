# tools/dev on Windows, for Windows PowerShell 5.1 and PowerShell 7. Keep it ASCII: 5.1 reads it in the PC's code page.
$ErrorActionPreference = 'Stop'

$usage = @'
Usage: powershell -ExecutionPolicy Bypass -File tools\dev.ps1 VERB

  all              Build, test, package into dist\, and run the doctor
  demo             Build, and run the demo model on its sample parts
  test [ARG...]    Build, and run the tests. With arguments, which go to ctest, the 32-bit host is left out
  build            Build build\msvc\bin\sconce.exe and sconce.dll, and the engine and its worker
  windows          The same, and the sconce.dll for 32-bit hosts in build\msvc-x86
  package          Write the NuGet package, the installer and its LibTorch payload to dist\
  doctor [ARG...]  Build, and run sconce doctor, by default on the demo model
  gpu [ARG...]     Run the tests, and fail where a test cannot use a GPU
  bench [ARG...]   Time a frame with sconce bench, by default on the demo model
  soak             200 kills, 1,000 opens, and a million frames in each mode
  pretrained       Compare with timm's pretrained ResNet-18 on the photographs in $env:SCONCE_TEST_DATA
  zoo [MODEL...]   Compare with timm, Ultralytics, torchvision, smp and anomalib on the images there

The other verbs of tools/dev need Linux, and each says why.
Downloads are kept in $env:SCONCE_CACHE, by default %LOCALAPPDATA%\sconce. See docs\development.md.
'@

$linuxOnly = @{
    'lint'     = "it pins its clang-format and clang-tidy, and other versions judge differently"
    'format'   = "it pins Debian 12's clang-format, and other versions format differently"
    'sanitize' = 'MSVC has neither UBSan nor a leak check'
    'threads'  = 'MSVC has no ThreadSanitizer'
    'fuzz'     = 'the fuzz targets are built by clang with UBSan. The verb test runs seeded mutations of them'
    'train'    = 'the models are committed as the PyTorch for Linux makes them'
    'compiling' = 'packages have been compiled only with GCC'
    'bench-batch' = 'its scripts read /proc'
    'gpu-pack' = "the pack holds Debian's libraries. For an offline Windows PC, take what the verb package writes"
    'msvc'     = 'it runs the compiler under Wine. Here the verb build runs it'
    'wine'     = 'Wine runs on Linux. Here the verb test runs the real engine'
    'packages' = 'it tries the .deb and the .tar.gz, and the installer under Wine, where it can harm no PC'
}

function Say([string]$text) { [Console]::Error.WriteLine("tools/dev.ps1: $text") }

# PowerShell does not stop when a program fails.
function Invoke-Program {
    $program, $rest = $args
    $rest = @($rest | ForEach-Object { $_ })
    & $program @rest
    if ($LASTEXITCODE -ne 0) { throw "$(Split-Path -Leaf $program) $rest ended with status $LASTEXITCODE" }
}

# Runs $work, and then puts the environment back as it was.
function Use-OwnEnvironment([scriptblock]$work) {
    $before = [Environment]::GetEnvironmentVariables()
    try { & $work } finally {
        foreach ($name in [Environment]::GetEnvironmentVariables().Keys) {
            if (-not $before.Contains($name)) { Remove-Item -LiteralPath "Env:$name" }
        }
        foreach ($name in $before.Keys) {
            if ([Environment]::GetEnvironmentVariable($name) -cne $before[$name]) {
                [Environment]::SetEnvironmentVariable($name, $before[$name])
            }
        }
    }
}

. "$PSScriptRoot/setup/install.ps1"

function Invoke-Build([string]$preset, [string]$target = 'all') {
    $null = Find-VisualStudio
    $architecture, $options = 'x64_x86', @()
    if ($preset -eq 'msvc') {
        if ($target -eq 'all') {
            Install-Python test
        } elseif ($givenLibTorch) {
            $script:python = Find-Python
        } else {
            Install-Python runtime
        }
        if (-not $givenLibTorch) { $env:SCONCE_LIBTORCH = "$(Get-Venv)/Lib/site-packages/torch" }
        $cuda = if ($env:SCONCE_CUDA) { $env:SCONCE_CUDA.ToUpperInvariant() } else { 'AUTO' }
        $architecture = 'x64'
        $options = "-DSCONCE_PYTHON=$script:python", "-DSCONCE_ONNXRUNTIME=$(Install-OnnxRuntime)" -replace '\\', '/'
        $options += "-DSCONCE_CUDA=$cuda"
    }
    $options += "-DSCONCE_WERROR=$([bool]$env:CI)"
    Install-Vcpkg
    $jobs = $env:CMAKE_BUILD_PARALLEL_LEVEL
    if (-not $jobs) {
        # A file that includes LibTorch takes about 2 GB to compile.
        $fitting = [Math]::Floor((Get-CimInstance Win32_OperatingSystem).FreePhysicalMemory / 2e6)
        $jobs = [Math]::Max(1, [Math]::Min([int]$fitting, [Environment]::ProcessorCount))
    }
    Use-VisualStudio $architecture {
        Invoke-Program cmake '--preset' $preset $options
        Invoke-Program cmake '--build' '--preset' $preset '--parallel' $jobs '--target' $target
    }
}

function Build-Product { Invoke-Build msvc sconce_cli }

function Build-BothWidths {
    Build-Product
    Invoke-Build msvc-x86 sconce_flat
}

function Invoke-Tests([string[]]$arguments) {
    Invoke-Build msvc
    Use-VisualStudio x64 { Invoke-Program ctest '--preset' msvc $arguments }
    if ($arguments) { return }
    Invoke-Build msvc-x86
    Use-VisualStudio x64 { Invoke-Program ctest '--preset' msvc-x86 }
}

function Invoke-Packaging {
    Assert-PackagingTools
    Build-BothWidths
    $nuget = "$build/nuget"
    if (Test-Path -LiteralPath $nuget) { Remove-Item -LiteralPath $nuget -Recurse }
    $env:DOTNET_NOLOGO = $env:DOTNET_CLI_TELEMETRY_OPTOUT = '1'
    Invoke-Program dotnet pack csharp/Sconce '--output' $nuget '--disable-build-servers' '-p:SconceLinuxX64=' `
        "-p:SconceWindowsX64=$build/bin/sconce.dll" "-p:SconceWindowsX86=$build-x86/bin/sconce.dll"
    $package = (Get-ChildItem -LiteralPath $nuget -Filter '*.nupkg').FullName
    Invoke-Program $script:python installer/package.py windows '--x64' $build '--x86' "$build-x86" '--nupkg' $package `
        '--redist' (Find-Redistributable) '--out' dist
    # With a signing program, package.py has written a signed one there.
    if (-not $env:SCONCE_SIGN) { Copy-Item -LiteralPath $package -Destination dist }
}

# From the caller's folder, to which the arguments' paths are relative.
function Invoke-Sconce([string]$command, [string[]]$arguments) {
    if (-not $arguments) { $arguments = "$root/models/demo.pt" }
    Push-Location -LiteralPath $from
    try { Invoke-Program $sconce $command $arguments } finally { Pop-Location }
}

function Invoke-Soak {
    Invoke-Build msvc
    $tests = "$build/tests"
    Add-ToPath "$build/bin"
    $env:SCONCE_TEST_LONG = '1'
    Invoke-Program $script:python tests/harness/api_models.py "$tests/models"
    Invoke-Program "$tests/recovery_tests.exe" '--gtest_brief=1'
    foreach ($isolate in 'off', 'on') {
        $env:SCONCE_ISOLATE = $isolate
        Invoke-Program "$tests/api_tests.exe" '--gtest_brief=1' '--gtest_filter=*LeakNothing*'
        Invoke-Program $sconce soak "$tests/models/levels.pt" '--swap-to' "$tests/models/means.pt" '--frames' 1000000 `
            '--size' 64x48 '--options' "isolate=$isolate;threads=1"
    }
}

function Assert-TestData([string[]]$folders) {
    foreach ($folder in $folders) {
        if (-not $env:SCONCE_TEST_DATA -or -not (Test-Path -LiteralPath "$env:SCONCE_TEST_DATA/$folder")) {
            throw "set SCONCE_TEST_DATA to a folder that has $($folders -join ' and ')"
        }
    }
}

function Invoke-Zoo([string[]]$models) {
    Assert-TestData photos, tiles
    Build-Product
    Install-Python zoo
    # Ultralytics would otherwise report its use, and install packages by itself.
    $env:YOLO_OFFLINE, $env:YOLO_AUTOINSTALL, $env:YOLO_VERBOSE = 'true', 'false', 'false'
    $env:YOLO_CONFIG_DIR = (New-Item -ItemType Directory -Force "$cache/ultralytics").FullName
    $env:HF_HUB_DISABLE_TELEMETRY = '1'
    $env:PYTHONPATH = "$root/tools", "$root/tools/export" -join [IO.Path]::PathSeparator
    Invoke-Program $script:python '-m' zoo '--sconce' $sconce '--data' $env:SCONCE_TEST_DATA $models
}

function Invoke-Verb([string]$verb, [string[]]$arguments) {
    switch ($verb) {
        'all' {
            Assert-PackagingTools
            Invoke-Tests
            Invoke-Packaging
            Invoke-Sconce doctor
        }
        'demo' {
            Build-Product
            Invoke-Program $sconce run models/demo.pt models/samples '--out' build/demo '--overlays' '--overwrite'
            Say "the parts are synthetic. Their pictures, with the defects drawn in, are in $root\build\demo\overlays"
        }
        'test' { Invoke-Tests $arguments }
        'build' { Build-Product }
        'windows' { Build-BothWidths }
        'package' { Invoke-Packaging }
        'doctor' { Build-Product; Invoke-Sconce doctor $arguments }
        'gpu' { $env:SCONCE_REQUIRE_GPU = '1'; Invoke-Tests $arguments }
        'bench' { Build-Product; Invoke-Sconce bench $arguments }
        'soak' { Invoke-Soak }
        'pretrained' {
            Assert-TestData photos
            Invoke-Build msvc
            $env:SCONCE_TEST_BUILD = $build
            Invoke-Program $script:python '-m' pytest '-s' '-m' pretrained tests/models
        }
        'zoo' { Invoke-Zoo $arguments }
        { $_ -in '', 'help', '-h', '--help' } { $usage }
        default {
            if ($linuxOnly.Contains($verb)) { throw "$verb needs Linux or WSL, because $($linuxOnly[$verb])" }
            throw "there is no verb $verb`n`n$usage"
        }
    }
}

$root = Split-Path $PSScriptRoot
$build = "$root/build/msvc"
$sconce = "$build/bin/sconce.exe"
$given = @($args)
$from = (Get-Location).Path
try {
    Use-OwnEnvironment {
        if (-not $env:SCONCE_CACHE) { $env:SCONCE_CACHE = "$env:LOCALAPPDATA/sconce" }
        foreach ($name in 'SCONCE_CACHE', 'SCONCE_LIBTORCH', 'SCONCE_ONNXRUNTIME', 'SCONCE_TEST_DATA') {
            $path = [Environment]::GetEnvironmentVariable($name)
            if (-not $path) { continue }
            Set-Item "Env:$name" $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($path)
        }
        if ($env:CUDA_PATH) { $env:CUDA_HOME = $env:CUDA_PATH } # where CMake looks first
        $cache, $givenLibTorch = $env:SCONCE_CACHE, $env:SCONCE_LIBTORCH
        $env:PYTHONUTF8 = $env:PYTHONDONTWRITEBYTECODE = $env:ORT_DISABLE_TELEMETRY = '1'
        Set-Location -LiteralPath $root
        Invoke-Verb $given[0] @($given | Select-Object -Skip 1)
    }
} catch {
    Say $_
    exit 2
} finally {
    Set-Location -LiteralPath $from
}
exit 0
