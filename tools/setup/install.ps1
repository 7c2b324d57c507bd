# Finds or installs what a build on Windows needs. Dot-sourced by tools/dev.ps1, which sets $cache and $root.

function Find-Program([string]$name) {
    Get-Command $name -CommandType Application -ErrorAction SilentlyContinue | Select-Object -First 1 -ExpandProperty Source
}

function Assert-Program([string]$name, [string]$package) {
    if (-not (Find-Program $name)) { throw "$name is missing. Run: winget install $package, and open a new window" }
}

function Add-ToPath([string]$folder) { $env:PATH = "$folder$([IO.Path]::PathSeparator)$env:PATH" }

# 2022 if it is there, because CUDA 13.0's nvcc refuses any later one.
function Find-VisualStudio {
    $vswhere = "${env:ProgramFiles(x86)}/Microsoft Visual Studio/Installer/vswhere.exe"
    if (Test-Path -LiteralPath $vswhere) {
        foreach ($versions in '[17.12,18.0)', '[18.0,)') {
            $found = & $vswhere -latest -products '*' -version $versions -property installationPath `
                -requires 'Microsoft.VisualStudio.Component.VC.Tools.x86.x64'
            if ($found) { return $found }
        }
    }
    throw 'Visual Studio 2022 17.12 or later is missing. Install it or its Build Tools, with "Desktop development with C++"'
}

# Runs $step with the compiler's environment, and nothing else with it: its Platform variable misleads dotnet.
function Use-VisualStudio([string]$compiler, [scriptblock]$step) {
    $studio = Find-VisualStudio
    Use-OwnEnvironment {
        # From its own folder, since PowerShell 5.1 and 7 pass a quoted path to cmd differently.
        Push-Location -LiteralPath "$studio/VC/Auxiliary/Build"
        try { $lines = & $env:ComSpec /d /c ".\vcvarsall.bat $compiler && set" } finally { Pop-Location }
        if ($LASTEXITCODE -ne 0) { throw "vcvarsall.bat $compiler failed in ${studio}: $lines" }
        foreach ($line in $lines) {
            if ($line -match '^([\w()]+)=(.+)$') { [Environment]::SetEnvironmentVariable($Matches[1], $Matches[2]) }
        }
        foreach ($program in 'cmake', 'ninja') {
            if (-not (Find-Program $program)) {
                throw "$program is missing. Add 'C++ CMake tools for Windows' in the Visual Studio Installer"
            }
        }
        # vcvarsall names Visual Studio's own vcpkg. And vcpkg would take the newest compiler, whose libraries an older
        # one cannot link.
        $env:VCPKG_ROOT = Get-VcpkgFolder
        $env:VCPKG_VISUAL_STUDIO_PATH = $studio
        $env:VCPKG_DISABLE_METRICS = '1'
        $env:VSLANG = '1033' # Ninja reads the compiler's list of headers
        & $step
    }
}

function Get-VcpkgCommit { (Get-Content -Raw -LiteralPath "$root/vcpkg.json" | ConvertFrom-Json).'builtin-baseline' }

function Get-VcpkgFolder { "$cache/vcpkg-$((Get-VcpkgCommit).Substring(0, 7))" }

# At the manifest's baseline, so that its scripts and its program are those that the ports were written for.
function Install-Vcpkg {
    $folder = Get-VcpkgFolder
    if (Test-Path -LiteralPath "$folder/vcpkg.exe") { return }
    Assert-Program git Git.Git
    Say "installing vcpkg into $folder. The first build then compiles OpenCV"
    if (-not (Test-Path -LiteralPath "$folder/.git")) {
        Invoke-Program git clone '--quiet' '--no-checkout' 'https://github.com/microsoft/vcpkg.git' $folder
    }
    Invoke-Program git '-C' $folder checkout '--quiet' '--force' (Get-VcpkgCommit)
    Invoke-Program "$folder/bootstrap-vcpkg.bat" '-disableMetrics'
}

# The PyTorch build that suits the nvcc which CMake will find. PyPI's own wheel for Windows has no CUDA.
function Get-TorchBuild {
    $nvcc = "$env:CUDA_HOME/bin/nvcc.exe"
    if (-not $env:CUDA_HOME -or -not (Test-Path -LiteralPath $nvcc)) { $nvcc = Find-Program nvcc }
    if (-not $nvcc -or $env:SCONCE_CUDA -eq 'OFF') { return 'cpu' }
    if ("$(& $nvcc --version)" -notmatch 'release (\d+\.\d+)') { throw "$nvcc does not give its version" }
    $version = [version]$Matches[1]
    if ($version.Major -eq 13) { return 'cu130' }
    if ($version.Major -eq 12 -and $version.Minor -ge 8) { return 'cu128' }
    if ($version.Major -eq 12 -and $version.Minor -ge 6) { return 'cu126' }
    throw ("$nvcc is CUDA $version, for which there is no LibTorch 2.11. Point CUDA_PATH at CUDA 13.0, 12.8 or 12.6, " +
        'or set SCONCE_CUDA to OFF')
}

function Get-Venv([string]$list) { if ($list -eq 'zoo') { "$cache/zoo" } else { "$cache/venv-$(Get-TorchBuild)" } }

function Find-Python {
    $suits = 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) or sys.maxsize < 2**32)'
    foreach ($name in @($env:SCONCE_PYTHON, 'python', 'py') -ne $null) {
        $program = Find-Program $name
        if (-not $program) { continue }
        $null = & $program -c $suits
        if ($LASTEXITCODE -eq 0) { return $program }
    }
    throw 'a 64-bit Python 3.11 to 3.14 is missing. Run: winget install Python.Python.3.12, or set SCONCE_PYTHON'
}

# Install-Python runtime|test|zoo: installs that list into an environment that all checkouts share, and sets $python.
function Install-Python([string]$list) {
    $venv = Get-Venv $list
    $script:python = "$venv/Scripts/python.exe"
    $wanted = "$((Get-FileHash tools/setup/*.txt).Hash)"
    $stamp = "$venv/$list.installed"
    if ((Test-Path -LiteralPath $stamp) -and (Get-Content -LiteralPath $stamp) -eq $wanted) { return }
    Say "installing tools/setup/$list.txt into $venv"
    if (-not (Test-Path -LiteralPath "$venv/Scripts/pip.exe")) { Invoke-Program (Find-Python) '-m' venv '--clear' $venv }
    $install = '-m', 'pip', 'install', '--disable-pip-version-check', '-r'
    $torchBuild = Get-TorchBuild
    if ($torchBuild -ne 'cpu' -and $list -ne 'zoo') {
        $index = "https://download.pytorch.org/whl/$torchBuild"
        Invoke-Program $script:python $install tools/setup/runtime.txt '--index-url' $index
        # For its headers. PyTorch's wheel has only cuDNN's DLLs.
        $cudnn = "nvidia-cudnn-$($torchBuild.Substring(0, 4))==9.19.0.56"
        Invoke-Program $script:python '-m' pip install '--disable-pip-version-check' '--no-deps' $cudnn
    }
    Invoke-Program $script:python $install "tools/setup/$list.txt"
    Set-Content -LiteralPath $stamp $wanted
}

# Gives the folder. Its wheels have no headers, so those come from its repository.
function Install-OnnxRuntime {
    if ($env:SCONCE_ONNXRUNTIME) { return $env:SCONCE_ONNXRUNTIME }
    $wheel = if ((Get-TorchBuild) -eq 'cu130') { 'onnxruntime-gpu' } else { 'onnxruntime' }
    $folder, $source, $headers = "$cache/$wheel", "$cache/onnxruntime-1.26.0", 'include/onnxruntime/core/session'
    $wanted = "$((Get-FileHash tools/setup/test.txt, tools/setup/unpack_onnxruntime.py).Hash)"
    if ((Test-Path -LiteralPath "$folder/installed") -and (Get-Content -LiteralPath "$folder/installed") -eq $wanted) {
        return $folder
    }
    Assert-Program git Git.Git
    Say "installing $wheel into $folder"
    if (-not (Test-Path -LiteralPath "$source/.git")) {
        $null = Invoke-Program git clone '--quiet' '--depth=1' '--filter=blob:none' '--sparse' '--branch=v1.26.0' `
            'https://github.com/microsoft/onnxruntime.git' $source
    }
    $null = Invoke-Program git '-C' $source sparse-checkout set $headers
    $null = Invoke-Program $script:python tools/setup/unpack_onnxruntime.py $folder $wheel '--headers' "$source/$headers"
    Set-Content -LiteralPath "$folder/installed" $wanted
    $folder
}

# The newest, since it must be no older than the compiler.
function Find-Redistributable {
    $folder = "$(Find-VisualStudio)/VC/Redist/MSVC"
    $found = Get-ChildItem "$folder/*/vc_redist.x64.exe" -ErrorAction SilentlyContinue |
        Sort-Object { $_.VersionInfo.FileMinorPart }, { $_.VersionInfo.FileBuildPart } | Select-Object -Last 1
    if (-not $found) {
        throw "$folder has no vc_redist.x64.exe. Add 'C++ 2022 Redistributable Update' in the Visual Studio Installer"
    }
    $found.FullName
}

function Assert-PackagingTools {
    Add-ToPath "${env:ProgramFiles(x86)}/NSIS"
    Assert-Program makensis NSIS.NSIS
    Assert-Program dotnet Microsoft.DotNet.SDK.8
    $null = Find-Redistributable
}
