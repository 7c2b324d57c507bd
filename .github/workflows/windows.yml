name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: windows-${{ github.ref }}
  cancel-in-progress: true

jobs:
  msvc:
    # This image has Visual Studio 2022, the newest that CUDA 13.0 takes, and NSIS. It has no GPU, so the GPU tests skip.
    runs-on: windows-2022
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        build: [cpu, cuda]
    defaults:
      run:
        shell: pwsh
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      # On the checkout's drive, LibTorch is linked into the build and not copied.
      - name: Place the caches
        run: |
          $archives = New-Item -ItemType Directory "$env:RUNNER_TEMP\vcpkg-archives"
          "VCPKG_DEFAULT_BINARY_CACHE=$archives", "SCONCE_CACHE=$env:RUNNER_TEMP\sconce" >> $env:GITHUB_ENV

      - name: Restore vcpkg's libraries
        id: libraries
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}\vcpkg-archives
          key: vcpkg-${{ matrix.build }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: vcpkg-${{ matrix.build }}-

      # LibTorch's CUDA headers include those of cuBLAS, cuSPARSE and cuSOLVER.
      - name: Install the CUDA toolkit
        if: matrix.build == 'cuda'
        run: |
          $setup = "$env:RUNNER_TEMP\cuda.exe"
          Invoke-WebRequest https://developer.download.nvidia.com/compute/cuda/13.0.2/network_installers/cuda_13.0.2_windows_network.exe -OutFile $setup
          $parts = 'nvcc', 'crt', 'nvvm', 'cudart', 'thrust', 'nvtx', 'nvrtc_dev', 'cublas_dev', 'cusparse_dev', 'cusolver_dev'
          $run = Start-Process $setup -ArgumentList (@('-s') + ($parts -replace '$', '_13.0')) -Wait -PassThru
          if ($run.ExitCode -ne 0) { throw "NVIDIA's installer ended with status $($run.ExitCode)" }
          "CUDA_PATH=$env:ProgramFiles\NVIDIA GPU Computing Toolkit\CUDA\v13.0", 'SCONCE_CUDA=ON' >> $env:GITHUB_ENV

      - name: Build
        run: tools/dev.ps1 windows

      - name: Test
        run: tools/dev.ps1 test

      - name: Package
        run: tools/dev.ps1 package

      # Status 0 means that the installed copy has passed its doctor. The second installer upgrades over the first.
      - name: Install, and run the demo
        run: |
          $root = "$env:RUNNER_TEMP\installed"
          foreach ($setup in Get-ChildItem dist -Filter *-setup.exe) {
            $run = Start-Process $setup -ArgumentList '/S', "/D=$root" -Wait -PassThru
            Get-Content "$env:ProgramData\Sconce\logs\setup.log"
            if ($run.ExitCode -notin 0, 3010) { throw "$setup ended with status $($run.ExitCode)" }
            foreach ($model in Get-ChildItem "$root\share\sconce\demo" -Filter demo.*) {
              $rows = & "$root\bin\sconce.exe" run $model.FullName "$root\share\sconce\demo\samples\pitted.png"
              if ($rows -notmatch '"label":"pit"') { throw "$model found no pit: $rows" }
            }
          }

      - name: Build and run the examples with Visual Studio 2019's compiler, in both widths
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          $share = "$env:RUNNER_TEMP\installed\share\sconce"
          foreach ($platform in 'x64', 'Win32') {
            cmake -S "$share\examples" -B "build\v142-$platform" -G 'Visual Studio 17 2022' -T v142 -A $platform
            cmake --build "build\v142-$platform" --config Release
            $found = & "build\v142-$platform\Release\inspect_part.exe" "$share\demo\demo.onnx" "$share\demo\samples\pitted.png"
            if (-not ($found -match '^pit ')) { throw "the $platform example found no pit: $found" }
          }

      - name: Uninstall
        run: |
          $root = "$env:RUNNER_TEMP\installed"
          $copy = Copy-Item "$root\uninstall-sconce.exe" $env:RUNNER_TEMP -PassThru
          $run = Start-Process $copy -ArgumentList '/S', "_?=$root" -Wait -PassThru
          if ($run.ExitCode -ne 0 -or (Test-Path $root)) { throw "the uninstaller ended with status $($run.ExitCode)" }

      # The packages are gigabytes with CUDA, and are already compressed.
      - uses: actions/upload-artifact@v4
        with:
          name: sconce-windows-${{ matrix.build }}
          path: dist/
          if-no-files-found: error
          compression-level: 0
          retention-days: 7

      - name: Keep vcpkg's libraries, even after a failure
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}\vcpkg-archives
          key: ${{ steps.libraries.outputs.cache-primary-key }}

      - name: Keep the logs of a failure
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ matrix.build }}
          path: |
            build/*/vcpkg-manifest-install.log
            build/*/CMakeFiles/CMakeConfigureLog.yaml
            build/*/Testing/Temporary/LastTest.log
